"""Showing that an event has at most a given probability.

The event is widened until it is a union, whose parts share the bound equally, or until it says that
one term is large. That is bounded by Chernoff's method, or by Markov's inequality for a moment.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from theorycheck.kernel.lemmas import rules, scalars
from theorycheck.kernel.lemmas.arithmetic import Product
from theorycheck.kernel.lemmas.binders import for_some, opened, substitute, summed
from theorycheck.kernel.lemmas.chance import expect, prob
from theorycheck.kernel.lemmas.derivatives import derivative
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import (
    FALSE,
    TRUE,
    Statement,
    at_most,
    below,
    compare,
    every,
    indicator,
    some,
)
from theorycheck.kernel.lemmas.terms import ONE, ZERO, Atom, Term, single, total
from theorycheck.kernel.rules import InvalidProofError
from theorycheck.solver.whole import elementary, exponentials, sums
from theorycheck.solver.whole.branch import Branch, Prover
from theorycheck.solver.whole.chance import averages, generating
from theorycheck.solver.whole.deriving import (
    atoms_in,
    averaged,
    by_cases,
    by_law,
    denied,
    follows,
    indicated,
    solved_for,
)
from theorycheck.solver.whole.descents import zero_of
from theorycheck.solver.whole.refuting import directly
from theorycheck.solver.whole.saturating import lightly

_WIDENINGS = 8
_Way = Callable[[Branch, Statement, Term, int], Iterator[list[Fact]]]
"""From an event, its bound and the widenings left, to facts from which the bound may follow."""


def on_goal(branch: Branch, goal: Statement, prove: Prover) -> Fact | None:
    """A goal that bounds one probability, from above or from below."""
    if goal.op != ">=" or not atoms_in(goal, "expect"):
        return None
    (twin := branch.fork()).describe(goal.term)
    return twin.restated(goal, partial(_as_it_stands, prove=prove), keep="log")


def _as_it_stands(branch: Branch, goal: Statement, prove: Prover) -> Fact | None:
    for atom in goal.term.atoms if goal.op == ">=" else ():
        inside = atom.args[0].atom if atom.op == "expect" else None
        if not inside or inside.op != "indicator" or (level := solved_for(goal.term, atom)) is None:
            continue
        (event,), above = inside.args, goal.term.parts[((atom, 1),)] < 0
        event, most = (event, level) if above else (~event, 1 - level)
        if found := _Tails(prove).bound(branch, event, most, _WIDENINGS):
            return branch.alone(found).shown(goal)
    return None


def _plainly(branch: Branch, goal: Statement) -> Fact | None:
    return branch.shown(goal) or directly(branch, goal, 1, 1, None)


def _dominated(branch: Branch, event: Statement, bound: Term, large: Fact, signed: Fact) -> Fact:
    """prob(event) ≤ E bound, where the bound is at least 1 in the event, and is never negative."""
    goal, cases = at_most(indicator(event), bound), []
    for case, fact in ((event, large), (~event, signed)):
        known = indicated(event, rules.suppose(case))
        cases.append(_required(branch.alone(known, fact).shown(goal)))
    return _required(averaged(by_cases(goal, event, *cases)))


def _is_signed(branch: Branch, event: Statement) -> Fact:
    """That its indicator is not negative."""
    goal, cases = at_most(0, indicator(event)), []
    for case in (event, ~event):
        known = indicated(event, rules.suppose(case))
        cases.append(_required(branch.alone(known).shown(goal)))
    return by_cases(goal, event, *cases)


def _is_one(event: Fact) -> Fact:
    return indicated(event.statement, event)


def _inside(branch: Branch, event: Statement, wider: Fact) -> Fact:
    """prob(event) ≤ prob(wider), from a proof of the one that supposes the other."""
    bound = indicator(wider.statement)
    return _dominated(branch, event, bound, _is_one(wider), _is_signed(branch, wider.statement))


class _StuckError(Exception):
    """A step of this way was not proved."""


def _required(fact: Fact | None) -> Fact:
    if not fact:
        raise _StuckError
    return fact


@dataclass(frozen=True)
class _Tails:
    prove: Prover

    def bound(self, branch: Branch, event: Statement, most: Term, depth: int) -> Fact | None:
        goal = at_most(prob(event), most)
        ways: list[_Way] = [
            self._impossible,
            self._guarded,
            self._union,
            self._widened,
            self._chernoff,
        ]
        if not any(node.op in ("exp", "log") for node in goal.inside):
            logarithmic = any(node.op == "log" for each in branch.known for node in each.inside)
            ways.insert(len(ways) if logarithmic else 1, self._markov)
        for way in ways:
            with suppress(_StuckError, InvalidProofError):
                for facts in way(branch, event, most, depth) if depth else ():
                    found = branch.alone(*facts).shown(goal) or branch.search.arithmetic(
                        goal, facts, 0
                    )
                    if found := found or lightly(branch.knowing(*facts, watch=True), goal):
                        return found
        return None

    def _impossible(self, branch: Branch, event: Statement, *_: object) -> Iterator[list[Fact]]:
        yield [_required(generating.never(branch, _required(lightly(branch, ~event))))]

    def _guarded(
        self, branch: Branch, event: Statement, most: Term, depth: int
    ) -> Iterator[list[Fact]]:
        """What is not random in the event may be supposed, since otherwise it never happens."""
        guard = (
            every(part for part in event.parts if not part.random) if event.op == "and" else TRUE
        )
        if guard != TRUE:
            goal, supposed = at_most(prob(event), most), rules.suppose(event)
            rest = follows(every(part for part in event.parts if part.random), supposed)
            small = _required(self.bound(branch.supposing(guard), rest.statement, most, depth))
            if_so = _required(branch.alone(small, _inside(branch, event, rest)).shown(goal))
            none = generating.never(branch, follows(~event, rules.suppose(~guard)))
            signed = _required(self.prove(branch, at_most(0, most)))
            yield [
                by_cases(
                    goal, guard, if_so, _required(branch.alone(_required(none), signed).shown(goal))
                )
            ]

    def _union(
        self, branch: Branch, event: Statement, most: Term, depth: int
    ) -> Iterator[list[Fact]]:
        if event.op == "or":
            share = most / len(event.parts)
            each = [_required(self.bound(branch, part, share, depth - 1)) for part in event.parts]
            yield [_of_either(branch, event), *each]
        if event.op == "any":
            (_, low, high, _), index = event.args, branch.new_variable()
            part, share = opened(event, index.term), most * scalars.inverse(high - low + 1)

            def typical(branch: Branch, _: Statement) -> Fact | None:
                return self.bound(branch, part, share, depth - 1)

            added = sums.added_up(branch, index, low, high, share - prob(part), typical)
            (counted := branch.fork()).describe(summed(index, low, high, ONE))
            yield [counted.simplified(each) for each in (_required(added), _of_any(branch, event))]

    def _widened(
        self, branch: Branch, event: Statement, most: Term, depth: int
    ) -> Iterator[list[Fact]]:
        for wider in _wider(branch, event):
            if found := self.bound(branch, wider.statement, most, depth - 1):
                yield [_inside(branch, event, wider), found]

    def _chernoff(
        self, branch: Branch, event: Statement, most: Term, _: int
    ) -> Iterator[list[Fact]]:
        x = event.term if event.op in (">=", ">") else ZERO
        for bound in generating.bounds(branch, x, self.prove):
            unknown, plain = branch.new_variable(whole=False), branch.fork()
            exponent = x * unknown.term - bound(unknown.term).centred
            for atom in atoms_in(exponent, "sum", "expect"):
                plain.describe(atom.term)
            # An event that is written with its own cumulant needs no scaling.
            is_scaled = not atoms_in(substitute(exponent, {unknown: ONE}), "sum") and atoms_in(
                exponent, "sum"
            )
            s = ONE if is_scaled else zero_of(derivative(plain.plain(exponent), unknown), unknown)
            if not s or not (signed := self.prove(plain, at_most(0, s))):
                continue
            centred, proof = bound(s)
            exponent, level = x * s - centred, exponentials.log_of(most)
            small = plain.restated(at_most(exponent, level), self.prove)
            if not (small and (fair := proof())):
                continue
            large = _scaled(rules.suppose(event), s, signed)
            tail = at_most(prob(large.statement), scalars.exp(exponent))
            steps = branch.alone(
                _inside(branch, event, large),
                by_law(tail, "chernoff", (centred, -exponent), fair),
                exponentials.rising(small, exponent, level),
            )
            found = _required(steps.shown(at_most(prob(event), scalars.exp(level))))
            yield [exponentials.undone(branch, found, self.prove)]

    def _markov(self, branch: Branch, event: Statement, most: Term, _: int) -> Iterator[list[Fact]]:
        if event.op not in (">=", ">"):
            return
        x = generating.random_part(event.term)
        for centre, power in ((ZERO, 1), (ZERO, 2), (expect(x), 2), (ZERO, 4)):
            level = x - event.term - centre
            if not (positive := lightly(branch, below(0, level))):
                continue
            bound = scalars.power(x - centre, ONE * power) * scalars.inverse(level) ** power
            known = branch.knowing(positive)
            signed = (lightly if power == 1 else self.prove)(known, at_most(0, bound))
            if signed and (small := self.prove(known, at_most(expect(bound), most))):
                large = _required(self.prove(known.supposing(event), at_most(1, bound)))
                yield [_dominated(branch, event, bound, large, signed), small]


def _scaled(fact: Fact, s: Term, signed: Fact) -> Fact:
    """sx ≥ 0, from x ≥ 0 and s ≥ 0."""
    goal = at_most(0, s * fact.statement.term)
    both = Product(ONE, (0, 1)) if s.atoms else Product(s, (0,))
    return rules.combine(goal, (fact, signed), (both, Product(ONE, (2,))), (), ())


def _wider(branch: Branch, event: Statement) -> Iterator[Fact]:
    """Plainer events, each with a proof that supposes this one."""
    supposed = rules.suppose(event)
    if event.op == "and":
        yield from (follows(part, supposed) for part in event.parts if part.random)
    for atom in event.term.atoms if event.op in (">=", ">") else ():
        if atom.random and (found := averages.by_entries(atom)):
            yield rules.rewrite(supposed, found[0], atom, found[1])
        if atom.random and atom.op == "max":
            yield _for_either_part(event, atom)
        wider = _without(branch, event, atom) if atom.random else None
        if wider and (fact := _plainly(branch.knowing(supposed), wider)):
            yield fact


def _for_either_part(event: Statement, maximum: Atom) -> Fact:
    wider = some(substitute(event, {maximum: part}) for part in maximum.args)
    order, cases = at_most(*maximum.args), []
    for case, part in zip((order, ~order), maximum.args[::-1], strict=True):
        same = elementary.is_reached(maximum, part, rules.suppose(case))
        fact = rules.rewrite(rules.suppose(event), same, maximum, part)
        cases.append(follows(wider, fact))
    return by_cases(wider, order, *cases)


def _without(branch: Branch, event: Statement, atom: Atom) -> Statement | None:
    """What the event would say of the members of a maximum, or of the square of a root."""
    if atom.op == "greatest":
        (_, low, high, _), index = atom.args, branch.new_variable()
        return for_some(index, low, high, substitute(event, {atom: opened(atom, index.term)}))
    if atom.op == "norm" or (atom.op, *atom.args[1:]) == ("root", 2):
        own = total(single(*pair) for pair in event.term if (atom, 1) in pair[0])
        if len(own) == 1:
            squared = substitute(own, {atom: ONE}) ** 2 * (atom.square or atom.args[0])
            side = 1 if next(iter(own))[1] > 0 else -1
            return compare(event.op, (squared - (event.term - own) ** 2) * side)
    return None


def _of_either(branch: Branch, event: Statement) -> Fact:
    """The union bound for a few events."""
    bound = total(map(indicator, event.parts))
    signs = [_is_signed(branch, part) for part in event.parts]
    goal, cases = at_most(1, bound), []
    for part in event.parts:
        large = branch.alone(_is_one(rules.suppose(part)), *signs).shown(goal)
        cases.append(rules.discharge(_required(large), part))
    signed = _required(branch.alone(*signs).shown(at_most(0, bound)))
    return _dominated(branch, event, bound, follows(goal, rules.suppose(event), *cases), signed)


def _of_any(branch: Branch, event: Statement) -> Fact:
    """The union bound over a range."""
    (_, low, high, _), at = event.args, branch.new_variable()
    inner = branch.within(at, low, high)
    span = (index := inner.new_variable()), low, high
    part, case = opened(event, index.term), opened(event, at.term)
    bound = summed(*span, indicator(part))

    def signed(branch: Branch, _: Statement) -> Fact:
        return _is_signed(branch, part)

    one = _required(sums.at_least_term(inner, span, indicator(part), at.term, signed))
    one = _required(branch.alone(one, _is_one(rules.suppose(case))).shown(at_most(1, bound)))
    small = rules.suppose(~one.statement)
    none = rules.generalise(denied(case, follows(FALSE, one, small)), at, low, high)
    large = denied(small.statement, follows(FALSE, none, rules.suppose(event)))
    total_signed = _required(sums.added_up(inner, *span, indicator(part), signed))
    return _dominated(branch, event, bound, large, total_signed)
