"""A lemma as the kernel sees it: what is given, what must be shown, and what each name means.

A member of a recurrence is an atom, of which a proof may ask the defining equation. Such equations
could contradict each other, as those of `a[t] = a[t] + 1` do. So a recurrence is read only if it
has a first member and each later one uses only earlier ones. Then the equations have a solution.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from graphlib import CycleError, TopologicalSorter

from theorycheck.core.errors import LimitError
from theorycheck.formula import tree
from theorycheck.formula.printing import to_text
from theorycheck.formula.symbols import SPACE, Symbol
from theorycheck.formula.tree import Condition, Expr
from theorycheck.formula.whole.kinds import Kinds
from theorycheck.formula.whole.recurrences import first_index
from theorycheck.formula.whole.signature import Rule, Signature, Variable
from theorycheck.kernel.lemmas import binders, work
from theorycheck.kernel.lemmas.arithmetic import plain_sign
from theorycheck.kernel.lemmas.chance import Distribution, placeholder
from theorycheck.kernel.lemmas.reading import Reader, UnreadError
from theorycheck.kernel.lemmas.scalars import maximum
from theorycheck.kernel.lemmas.statements import (
    FALSE,
    TRUE,
    Statement,
    at_most,
    equal,
    every,
    has,
    some,
)
from theorycheck.kernel.lemmas.terms import BINDERS, ZERO, Atom, Node, Sort, Space, Term, total
from theorycheck.kernel.rules import InvalidProofError, require

UNREAD = (UnreadError, InvalidProofError, LimitError)
"""What reading raises for a formula that the kernel cannot take."""


class Problem:
    def __init__(self, signature: Signature, hypotheses: Sequence[tuple[str, Condition]]) -> None:
        """Hypotheses may share an id. What a symbol's declaration says is taken as true."""
        self.signature, self.hypotheses = signature, hypotheses
        self._symbols: dict[str, Atom] = {}
        self._open: frozenset[str] = frozenset()
        """The recurrences whose own lines are being read."""

    def claim(self, goal: Condition) -> Statement:
        """That the goal has a value, and is true."""
        with work.limited(work.READING):
            self._require_founded()
            return fixed(Reader(self, proving=True).statement(goal))

    @cached_property
    def given(self) -> Mapping[str, Statement]:
        """By id. A hypothesis that cannot be read is left out, which can only cost a proof."""
        found: dict[str, Statement] = {}
        for id, condition in self.hypotheses:
            with suppress(*UNREAD), work.limited(work.READING):
                read = fixed(Reader(self, proving=False).statement(condition))
                found[id] = found.get(id, TRUE) & read
        for name, symbol in self.signature.symbols.items():
            with suppress(*UNREAD), work.limited(work.READING):
                if symbol.type == "function":
                    found[f"domain.{name}"] = found.get(f"domain.{name}", TRUE) & self._class(
                        symbol
                    )
        return found

    def _class(self, symbol: Symbol) -> Statement:
        read, function = Reader(self, proving=False).of, (self.symbol(symbol.name),)
        return every(
            has("strongly_convex", function, (ZERO,))
            if trait.name == "convex"
            else has(trait.name, function, tuple(map(read, trait.parameters)))
            for trait in symbol.traits
        )

    def symbol(self, name: str) -> Atom:
        """That of a family or a function has the sort of its members, or of its argument."""
        if name not in self._symbols:
            drawn = {"law": law} if (law := self._law(name)) else {}
            self._symbols[name] = Atom("symbol", name, sort=self._sort(name), **drawn)
        return self._symbols[name]

    def _law(self, name: str) -> Distribution | None:
        if name in self.signature.families and name in self.signature.random:
            raise UnreadError("a random recurrence")
        if not ((symbol := self.signature.symbols.get(name)) and symbol.law):
            return None
        indices = tuple(placeholder(k).term for k in range(len(symbol.loops)))
        return _distribution(Reader(self, proving=False), symbol, indices)

    def need_law(self, reader: Reader, name: str, indices: tuple[Term, ...]) -> None:
        """A draw has a value only if the parameters of its law do, and are valid."""
        if (symbol := self.signature.symbols.get(name)) and symbol.law:
            reader.needs.append(_distribution(reader, symbol, indices).valid)

    def _sort(self, name: str) -> Sort:
        if name == SPACE.name:
            return Sort(whole=True)
        if name in self.signature.families:
            return Sort(tuple(map(self._space, self._kinds.families[name].shape)))
        if (symbol := self.signature.symbols.get(name)) is None:
            raise UnreadError(name)
        if symbol.law:
            return Sort(tuple(map(self._space, symbol.shape)))
        return Sort(
            tuple(map(self._space, symbol.shape)),
            whole=symbol.type == "integer",
            positive=_is_positive(symbol),
            symmetric=any(map(symbol.has, ("symmetric", "psd", "diagonal"))),
        )

    @cached_property
    def _kinds(self) -> Kinds:
        return Kinds(self.signature)

    def _space(self, size: Expr) -> Space:
        """A size that is negative counts as 0, so that a declaration says nothing of it."""
        count = Reader(self, proving=False).of(size)
        plain = size == SPACE or plain_sign(count) is not None
        return Space("space", to_text(size), size=count if plain else maximum(count, ZERO))

    def space(self, name: str) -> Space:
        sizes = (size for symbol in self.signature.symbols.values() for size in symbol.shape)
        return self._space({to_text(size): size for size in sizes}[name])

    def member(self, reader: Reader, name: str, indices: tuple[Term, ...]) -> Term:
        if any(index.random for index in indices):  # an expectation in its line would capture it
            raise UnreadError("a random index")
        if name in self.signature.symbols:
            for loop, index in zip(self.signature.symbols[name].loops, indices, strict=True):
                low, high = (reader.at({}, end) for end in (loop.low, loop.high))
                reader.needs.append(at_most(low, index, high))
            self.need_law(reader, name, indices)
        elif name in self.recurrences:
            reader.needs.append(self._has_member(reader, name, *indices))
            if reader.proving and name not in self._open:
                reader.needs.append(self._defined_up_to(reader, name, *indices))
        else:
            lines = list(self._lines(reader, name, indices))
            reader.needs.append(some(test for test, _ in lines))
            return total(reader.when(test, read) for test, read in lines)
        return binders.member(self.symbol(name), indices)

    def _has_member(self, reader: Reader, name: str, index: Term) -> Statement:
        """A line such as that of `a[-1]` or `a[m]` may define a member before the first."""
        slots = () if reader.proving else (r.pattern[0] for r in self.signature.families[name])
        named = (slot for slot in slots if not isinstance(slot, Variable | tree.Number))
        early = (equal(_slot(reader, slot), index) for slot in named)
        return some([at_most(self.recurrences[name], index), *early])

    @cached_property
    def recurrences(self) -> Mapping[str, int]:
        """The first index of each recursive family that has one. Other families are written in."""
        families = self.signature.families
        return {
            name: first
            for name in sorted(self.signature.recursive & families.keys())
            if len(families[name][0].pattern) == 1
            and (first := first_index(families[name], 0)) is not None
        }

    def _lines(
        self, reader: Reader, name: str, indices: Sequence[Term]
    ) -> Iterator[tuple[Statement, partial[Term]]]:
        """For each line that may define this member: when it is the first to, and its reading."""
        rules, earlier = self.signature.families[name], FALSE
        for rule in rules:
            fits, bound = _matched(reader, rules, rule, indices)
            if (test := fits & ~earlier) != FALSE:
                yield test, partial(reader.at, bound, rule.body)
            earlier |= fits

    def unfolded(self, name: str, index: Term) -> list[tuple[Statement, Term]]:
        """For each line of a recurrence: when it defines this member, and as what."""
        require(name in self.recurrences, f"{name} is not a recurrence")
        self._require_founded()
        lines = self._lines(Reader(self, proving=False), name, [index])
        return [(test & at_most(self.recurrences[name], index), read()) for test, read in lines]

    def _cycle(self, name: str) -> list[str]:
        reached = self.signature.reached
        return [x for x in self.recurrences if x in reached([name]) and name in reached([x])]

    def _defined_up_to(self, reader: Reader, name: str, last: Term) -> Statement:
        """That each member of these recurrences has a value if the earlier ones do."""
        outer, self._open = self._open, self._open.union(cycle := self._cycle(name))
        try:
            needs, index = [], binders.fresh()
            for each in cycle:
                lines = list(self._lines(reader, each, [index.term]))
                cases = [test.implies(reader.apart(read)[1]) for test, read in lines]
                body = every([some(test for test, _ in lines), *cases])
                needs.append(binders.for_all(index, ZERO + self.recurrences[each], last, body))
            return every(needs)
        finally:
            self._open = outer

    def _require_founded(self) -> None:
        if not self._is_founded:
            raise UnreadError("a recurrence whose members do not plainly use only earlier ones")

    @cached_property
    def _is_founded(self) -> bool:
        reader = _Tracer(self, proving=False)
        same_index: dict[str, set[str]] = {name: set() for name in self.recurrences}
        for name in self.recurrences:
            cycle = {self.symbol(each) for each in self._cycle(name)}
            for rule in (rules := self.signature.families[name]):
                slot = rule.pattern[0]
                if isinstance(slot, Variable):
                    head = binders.fresh().term
                elif name in self.signature.reached(tree.names(slot)):
                    return False
                else:
                    head = reader.of(slot)
                bound = _matched(reader, rules, rule, [head])[1]
                read = reader.apart(partial(reader.at, bound, rule.body))
                for used, last in _latest(read, cycle):
                    if (lag := (head - last).value) is None or lag < 0:
                        return False
                    same_index[name] |= set() if lag else {used.args[0]}
        try:
            TopologicalSorter(same_index).prepare()
        except CycleError:
            return False
        return True


class _Tracer(Reader):
    """Notes each member among the needs, since `0*a[t+1]` reads one that its term does not show."""

    def construct(self, node: tree.Construct) -> Term:
        if isinstance(node, tree.Chance):  # its needs are not kept
            raise UnreadError("a recurrence with an expectation in it")
        found = super().construct(node)
        if isinstance(node, tree.Member):
            self.needs.append(has("a value", (), (found,)))
        return found


def _slot(reader: Reader, slot: Expr) -> Term:
    """The index that a line is for. If an earlier line fits, it need have no value."""
    found, needs = reader.apart(partial(reader.at, {}, slot))
    reader.needs.append(needs if reader.proving else TRUE)
    return found


def fixed(statement: Statement) -> Statement:
    if statement.random:
        raise UnreadError("something random outside prob(…) and expect(…)")
    return statement


def _distribution(reader: Reader, symbol: Symbol, indices: tuple[Term, ...]) -> Distribution:
    assert symbol.law
    bound = {loop.index: index for loop, index in zip(symbol.loops, indices, strict=True)}
    parameters = tuple(reader.at(bound, x) for x in symbol.law.parameters)
    require(not any(x.random or x.shape for x in parameters), "a law's parameter is not fixed")
    return Distribution(symbol.law.name, parameters, len(indices))


def _matched(
    reader: Reader, rules: Sequence[Rule], rule: Rule, indices: Sequence[Term]
) -> tuple[Statement, dict[str, Term]]:
    """When a line fits these indices, and the values of its variables."""
    tests, bound = [], {}
    for position, (slot, index) in enumerate(zip(rule.pattern, indices, strict=True)):
        if not isinstance(slot, Variable):
            tests.append(equal(_slot(reader, slot), index))
            continue
        if (first := first_index(rules, position)) is not None:
            tests.append(at_most(first, index))
        bound[slot.name] = index - slot.offset
    return every(tests), bound


def _latest(x: object, families: set[Atom]) -> Iterator[tuple[Atom, Term]]:
    """Each use of one of these families, with the last index at which it can be read."""
    if isinstance(x, Term | tuple):
        for part in x.atoms if isinstance(x, Term) else x:
            yield from _latest(part, families)
    elif isinstance(x, Node) and not x.inside.isdisjoint(families):
        if x.op == "member" and x.args[0] in families:
            yield x.args[0], x.args[1][0]
        if x.op not in BINDERS:
            yield from _latest(x.args, families)
            return
        index, (low, high) = binders.fresh(), x.args[1:3]
        yield from _latest((low, high), families)
        for family, last in _latest(binders.opened(x, index.term), families):
            for side, end in ((1, high), (-1, low)):
                if index not in (rest := last - index.term * side).free:
                    last = rest + end * side
            yield family, last


def _is_positive(symbol: Symbol) -> bool:
    """Whether its declaration says outright that it, or each of its members, is above 0."""
    subject: Expr = tree.Name(symbol.name)
    domain = symbol.domain
    if symbol.loops:
        subject = tree.Member("[]", (subject, *(tree.Name(loop.index) for loop in symbol.loops)))
        domain = tuple(
            c.term
            for c in domain
            if isinstance(c, tree.Quantified) and (c.function, c.loops) == ("all", symbol.loops)
        )
    return not symbol.shape and any(
        isinstance(c, tree.Comparison)
        and not c.hides_constant
        and c.larger == subject
        and isinstance(c.smaller, tree.Number)
        and (c.strict or c.smaller.value > 0)
        for c in domain
    )
