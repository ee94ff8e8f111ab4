"""Typeset notation whose meaning depends on types, turned into the plain tree.

`A x` is a matrix on a vector and `c x` a multiple, and ‖A‖₂ is not the norm that ‖x‖₂ is. The
reader knows no types, and leaves each of these as a `Draft`. Here they are replaced from the
leaves up, so the kinds of the parts are known. Where the types leave two readings, it is an error.
The result is checked afterwards like any formula.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any, cast

from theorycheck.core.errors import InputError, located
from theorycheck.formula import limits
from theorycheck.formula.printing import to_text
from theorycheck.formula.symbols import SPACE, Symbol, Trait
from theorycheck.formula.tree import (
    Binder,
    Call,
    Comparison,
    Draft,
    Expr,
    F,
    Formula,
    Loop,
    Member,
    Name,
    Number,
    Operation,
    Over,
    Power,
    Product,
    Reduction,
    Sum,
    children,
    fault,
    names,
    negated,
    number,
    placed,
    quotient,
    walk,
    with_child,
    with_children,
)
from theorycheck.formula.whole.juxtaposition import is_row, multiplied, row
from theorycheck.formula.whole.kinds import INDEX, Kind, Kinds
from theorycheck.formula.whole.signature import Rule, Signature, Variable

Ends = tuple[Expr, ...]
_UNSEEN = Draft("unseen", ())
_MATRIX_POWERS = 16
_FREELY_TYPED = 4  # with more arguments than this, a function's are all taken to be of one rank


def has_drafts(formula: Formula) -> bool:
    return not formula.is_scalar and any(isinstance(node, Draft) for node in walk(formula))


def resolved(formula: F, signature: Signature, inside: Sequence[Loop] = ()) -> F:
    """The formula without drafts. A name that the signature lacks is taken for a number."""
    if not has_drafts(formula):
        return formula
    with (resolver := _Resolver(signature)).binding({loop.index: INDEX for loop in inside}):
        return resolver.whole(formula)


def resolved_symbol(symbol: Symbol, signature: Signature) -> Symbol:
    """The symbol without drafts in its sizes, ranges, traits and law."""

    def trait(own: Trait) -> Trait:
        return Trait(own.name, tuple(resolved(p, signature, symbol.loops) for p in own.parameters))

    return replace(
        symbol,
        shape=tuple(resolved(size, signature) for size in symbol.shape),
        loops=tuple(resolved(loop, signature) for loop in symbol.loops),
        traits=tuple(map(trait, symbol.traits)),
        law=symbol.law and trait(symbol.law),
    )


def resolved_signature(signature: Signature) -> Signature:
    """The signature without drafts in its definitions."""
    bodies = (*signature.definitions.values(), *(rule.body for rule in signature.rules))
    if not any(map(has_drafts, bodies)):
        return signature
    resolver, values = _Resolver(signature), {}
    for name, body in signature.definitions.items():
        with located(f"definitions.{name}"):
            values[name] = resolver.whole(body)
    families = {n: tuple(map(resolver.line, rules)) for n, rules in signature.families.items()}
    functions = {n: _function(rule, signature) for n, rule in signature.functions.items()}
    return Signature(signature.symbols, values, families, functions)


def _function(rule: Rule, signature: Signature) -> Rule:
    """Its arguments have no declared types, so every choice of them is tried. The reading with
    the plainest value wins, and the rule keeps the ranks for which that is the reading."""
    if not has_drafts(rule.body):
        return rule
    resolver, count = _Resolver(signature, match_sizes=False), len(rule.variables)
    every = product(range(3), repeat=count)
    choices = every if count <= _FREELY_TYPED else ((rank,) * count for rank in range(3))
    readings, errors = {}, []
    for ranks in choices:
        kinds = (Kind((SPACE,) * rank) for rank in ranks)
        with resolver.binding(dict(zip(rule.variables, kinds, strict=True))):
            try:
                with located(f"definitions.{to_text(rule.head)}"):
                    body = resolver.whole(rule.body)
                    readings[ranks] = (resolver.rank(body), sum(ranks)), body
            except InputError as error:
                errors.append(error)
    if not readings:
        raise errors[0]
    body = min(readings.values(), key=lambda reading: reading[0])[1]
    fitting = frozenset(ranks for ranks, (_, other) in readings.items() if other == body)
    return replace(rule, body=body, ranks=fitting)


def for_print(formula: F, signature: Signature) -> F:
    """The formula with a draft wherever its LaTeX must depend on types."""
    if formula.is_scalar:
        return formula
    with suppress(InputError):
        return _Marker(signature).rewritten(formula)
    return formula


class _Rewriter(Kinds):
    """Rebuilds a formula from the leaves up, with the indices in force at each node."""

    def name(self, node: Name) -> Kind:
        signature = self.signature
        tables = (signature.symbols, signature.definitions, signature.families, signature.functions)
        known = node == SPACE or any(node.name in table for table in (self.bound, *tables))
        return super().name(node) if known else Kind()  # a model's measurement

    def reduction(self, node: Reduction) -> Kind:
        return Kind()

    def rank(self, node: Expr) -> int:
        return len(self.of(node).shape)

    def rewritten(self, node: F) -> F:
        if not isinstance(node, Binder):
            return with_children(node, list(map(self.rewritten, children(node))))
        loops = []
        with self.binding(bound := dict(self.bound)):
            for loop in node.loops:
                ends = list(map(self.rewritten, loop.parts[:2]))
                bound[loop.index] = INDEX
                loops.append(with_children(loop, [*ends, *map(self.rewritten, loop.parts[2:])]))
            return cast(F, with_children(node, [self.rewritten(node.term), *loops]))


class _Marker(_Rewriter):
    def rewritten(self, node: F) -> F:
        found: Any = super().rewritten(node)
        match node:
            case Operation("norm", (inside,)) if self.rank(inside) == 2:
                found = Draft("frobenius", found.parts)
            case Operation("@", (left, _)) if self.rank(left) == 1:
                vector, matrix = found.parts
                found = Operation("@", (Operation("transpose", (matrix,)), vector))
        return cast(F, found)


class _Resolver(_Rewriter):
    beside: Expr | None = None
    """A matrix to which the part in hand is added or compared. It gives `I` its size."""

    def whole(self, formula: F) -> F:
        outer, self.beside = self.beside, None
        try:
            found = self.rewritten(formula)
        finally:
            self.beside = outer
        limits.require_size(found)
        for node in walk(found):
            if isinstance(node, Draft):
                self.construct(node)
        return found

    def line(self, rule: Rule) -> Rule:
        indices = dict.fromkeys(rule.variables, INDEX)
        with located(f"definitions.{to_text(rule.head)}"), self.binding(indices):
            return replace(rule, body=self.whole(rule.body))

    def body(self, formula: Expr) -> Kind:
        return self.of(self.whole(formula))

    def construct(self, node: Any) -> Kind:
        if isinstance(node, Draft):  # only a row outlives its resolution
            raise fault(node, r"A transposed vector must multiply something, as in x^\top y.")
        return super().construct(node)

    def rewritten(self, node: F) -> F:
        if node.is_scalar or node == _UNSEEN:
            return node
        if isinstance(node, Sum | Comparison):
            return cast(F, self._side_by_side(node))
        if isinstance(node, Draft) and node.function == "product":
            return cast(F, multiplied(node.parts[0], self.rewritten, self.rank))
        found: Any = super().rewritten(node)
        if isinstance(found, Binder):
            found = self._with_ends(found)
        elif isinstance(found, Draft):
            found = placed(self._meaning(found), node.place)
            limits.require_size(found)  # a part that is used twice can double at each level
        return cast(F, found)

    def _side_by_side(self, node: Sum | Comparison) -> Formula:
        def has_identity(part: Expr) -> bool:
            own = isinstance(part, Draft) and part.function == "unit"
            return own or (not isinstance(part, Sum) and any(map(has_identity, children(part))))

        done = {k: self.rewritten(p) for k, p in enumerate(node.parts) if not has_identity(p)}
        outer = self.beside
        if len(done) < len(node.parts):
            self.beside = next((p for p in done.values() if self.rank(p) == 2), None)
        try:
            parts = [done.get(k) or self.rewritten(p) for k, p in enumerate(node.parts)]
        finally:
            self.beside = outer
        return with_children(node, parts)

    def _meaning(self, node: Draft) -> Expr:
        if node.function == "unit":
            return Operation("identity", (self._sized_like(node),))
        first, *others = node.parts
        if node.function in ("run", "indexed"):
            return self._subscripted(node, first, others)
        if node.function == "transposed" and is_row(first):
            return cast(Expr, first.parts[0])
        match node.function, self.rank(first):
            case "transposed" | "raised_to_T", 1:
                return row(first)
            case "transposed", 2:
                return Operation("transpose", (first,))
            case "transposed", _:
                raise fault(node, "A number has no transpose.")
            case "raised_to_T", 2:
                raise fault(node, r"This could be a transpose or a power. Write ^\top.")
            case "raised", 2:
                return self._matrix_power(node, first, others[0])
            case "raised" | "raised_to_T", _:
                return Power((first, others[0]))
            case "inner", 2:
                turned = Operation("transpose", (first,))
                both = placed(Operation("@", (turned, *others)), node.place)
                return Operation("trace", (both,))
            case "inner", _:
                return Operation("dot", node.parts)
        return self._norm_of(node, first)

    def _matrix_power(self, node: Draft, matrix: Expr, power: Expr) -> Expr:
        for count in range(1, _MATRIX_POWERS + 1):
            if power in (number(count), negated(number(count))):
                base = matrix if power == number(count) else Operation("inverse", (matrix,))
                factors: list[Expr] = [placed(base, base.place or node.place)] * count
                return reduce(lambda a, b: placed(Operation("@", (a, b)), node.place), factors)
        problem = f"The power of a matrix must be a whole number from 1 to {_MATRIX_POWERS}"
        raise fault(node, f"{problem}, or its negative. Define other powers by a recurrence.")

    def _norm_of(self, node: Draft, inside: Expr) -> Expr:
        shape, weight = self.of(inside).shape, node.parts[-1]
        match node.function, len(shape):
            case "bare_norm", 0 if isinstance(inside, Name) and inside.name not in self.bound:
                return Call("abs", (inside,))
            case ("bare_norm" | "two_norm", 0 | 1) | ("frobenius", _):
                return Operation("norm", (inside,))
            case ("two_norm", _) | ("operator_norm", _):
                return Operation("opnorm", (inside,))
            case "weighted_norm", 1 if self.rank(weight) == 2:
                image = placed(Operation("@", (weight, inside)), node.place)
                return Call("sqrt", (Operation("dot", (inside, image)),))
            case _, 2:
                problem = "A matrix has several norms."
                raise fault(node, rf"{problem} Write \|A\|_F, or \|A\|_2 for the operator norm.")
        if shape in ((), (SPACE,)):
            raise fault(node, "This norm runs over entries, and so needs a vector with a `size`.")
        if any(name in self.bound for name in names(shape[0])):
            raise fault(node, "An index here has the name of this vector's size. Rename it.")
        index = "i"
        while index in (*names(node), *names(shape[0])):
            index += "_"
        entry: Expr = Call("abs", (Member("[]", (inside, Name(index))),))
        loop = Loop(index, (number(1), shape[0]))
        if node.function != "weighted_norm":
            return Over("sum" if node.function == "one_norm" else "max", (entry, loop))
        return Power((Over("sum", (Power((entry, weight)), loop)), quotient(number(1), weight)))

    def _sized_like(self, node: Draft) -> Expr:
        """What has the size of this identity matrix."""
        symbols = [s for s in self.signature.symbols.values() if s.shape]
        plain: list[Expr] = [Name(s.name) for s in symbols if s.type != "function" and not s.loops]
        if self.beside:
            plain = [self._core(self.beside)]
        elif not node.parts and len({size for s in symbols for size in s.shape}) > 1:
            plain = []
        for like in plain:
            if (shape := self.of(like).shape) and shape[-1:] == (node.parts or shape[-1:]):
                return like
        raise fault(node, "The size of this identity is not clear. Write identity(A).")

    def _core(self, array: Expr) -> Expr:
        """A small part of it that has its last size."""
        if isinstance(array, Sum | Product):
            return self._core(next(filter(self.rank, array.parts)))
        if isinstance(array, Operation) and array.function == "identity":
            return self._core(array.parts[0])
        if isinstance(array, Operation) and array.function in ("@", "outer", "inverse"):
            return self._core(array.parts[-1]) if self.rank(array) == 2 else array
        return array

    def _subscripted(self, node: Draft, base: Expr, written: Sequence[Expr]) -> Expr:
        """`x_{t,i}` is an entry of a member. `A_{12}` has two indices where `x_{12}` has one."""
        count = self.index_count(base)
        if node.function == "run" and len(written) != count:
            *digits, last = written
            if count != 1 or not all(isinstance(digit, Number) for digit in digits):
                raise fault(node, "These indices could be parted in several ways. Add commas or *.")
            if isinstance(last, Number):
                written = [number(int("".join(map(to_text, written))))]
            else:
                written = [Product((1, 1), (number(int("".join(map(to_text, digits)))), last))]
        if 0 < count < len(written) and self.rank(own := Member("[]", (base, *written[:count]))):
            base, written = placed(own, base.place), written[count:]
        return Member("[]", (base, *written))

    def _with_ends(self, binder: Any) -> Formula:
        """`\\sum_i` and `\\sum_{j < i}` take the ends that they lack from what they index."""
        loops = list(binder.loops)
        for k, loop in enumerate(loops):
            if _UNSEEN in (ends := placed(_stated(loop), loop.place)).parts[:2]:
                with self.binding({**self.bound, **{own.index: INDEX for own in loops}}):
                    parts = (binder.term, *(c for later in loops[k:] for c in later.filters))
                    seen = [found for part in parts for found in self._ranges(loop.index, part)]
                    hidden = set(self.bound)
                for side, end in enumerate(ends.parts[:2]):
                    if end == _UNSEEN:
                        ends = _with_end(ends, side, seen, hidden)
            loops[k] = ends
        return cast(Formula, with_children(binder, [binder.term, *loops]))

    def _ranges(self, index: str, node: Formula) -> Iterator[Ends]:
        """For each place where it indexes something, the range there. It is () if not clear."""
        if index not in names(node):
            return
        if isinstance(node, Member):
            for position, slot in enumerate(node.parts[1:]):
                if slot == Name(index):
                    yield from self._range_at(node, position)
                elif index in names(slot):
                    yield ()
        loops: Sequence[Loop] = node.loops if isinstance(node, Binder) else ()
        with self.binding({**self.bound, **{loop.index: INDEX for loop in loops}}):
            found = [ends for part in children(node) for ends in self._ranges(index, part)]
        yield from found

    def _range_at(self, member: Member, position: int) -> Sequence[Ends]:
        signature = self.signature
        self.of(member)
        family = signature.family_of(member)
        if family is None or family in self.bound:
            size = self.of(member.parts[0]).shape[position]
            return [() if size == SPACE else (number(1), size)]
        if family in signature.symbols:
            return [signature.symbols[family].loops[position].parts]
        rule, *others = signature.families[family]
        slot = rule.pattern[position]
        if others or family in signature.recursive or not isinstance(slot, Variable) or slot.offset:
            return []
        with self.binding(dict.fromkeys(rule.variables, INDEX)):
            return list(self._ranges(slot.name, self.whole(rule.body)))


def _stated(loop: Loop) -> Loop:
    """The loop with a condition such as `j < i` in the place of an end that it lacks."""
    ends, kept, index = list(loop.parts[:2]), [], Name(loop.index)
    pending: list[Any] = list(loop.filters)
    while pending and _UNSEEN in ends:
        c = pending.pop(0)
        if getattr(c, "function", "") == "and":
            pending[:0] = c.parts
            continue
        if isinstance(c, Comparison) and c.operator in ("<", "<=", ">", ">=") and index in c.parts:
            side, end = (1, c.larger) if c.smaller == index else (0, c.smaller)
            if ends[side] == _UNSEEN and loop.index not in names(end):
                ends[side] = Sum((1, -1 if side else 1), (end, number(1))) if c.strict else end
                continue
        kept.append(c)
    return Loop(loop.index, (*ends, *kept, *pending))


def _with_end(loop: Loop, side: int, seen: Sequence[Ends], hidden: set[str]) -> Loop:
    found = {ends[side] if ends else None for ends in seen}
    if len(found) != 1 or not (end := found.pop()) or any(name in hidden for name in names(end)):
        problem = f"The range of {loop.index} is not clear from what it indexes."
        raise fault(loop, rf"{problem} Write it, as in 1 \le {loop.index} \le n.")
    return with_child(loop, side, end)
