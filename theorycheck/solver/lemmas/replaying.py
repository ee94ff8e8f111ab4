"""The reasons that elimination found, as steps of the kernel. Nothing is searched for again."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flint import fmpq

from theorycheck.formula.printing import to_text
from theorycheck.kernel.lemmas import rules
from theorycheck.kernel.lemmas.abstraction import BareReader
from theorycheck.kernel.lemmas.arithmetic import Multiple, Product, Removal
from theorycheck.kernel.lemmas.problem import Problem
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import (
    FALSE,
    TRUE,
    Statement,
    below,
    compare,
    equal,
)
from theorycheck.kernel.lemmas.terms import ONE, Term, single, total
from theorycheck.kernel.rules import InvalidProofError
from theorycheck.solver.lemmas.elimination import Eliminator
from theorycheck.solver.lemmas.reasons import Added, Bounded, Factored, Given, Polynomial, Reason
from theorycheck.solver.whole.deriving import TRIVIAL, atoms_in, between, by_cases, by_law, follows


class _Known(NamedTuple):
    """A fact whose side leads with this coefficient."""

    fact: Fact
    lead: fmpq


class _Summand(NamedTuple):
    """A polynomial that is a positive multiple of a product of facts, and of a square."""

    value: Polynomial
    factors: list[_Known]
    root: Polynomial = None


class Replay:
    def __init__(self, problem: Problem, eliminator: Eliminator) -> None:
        self.problem, self.eliminator = problem, eliminator
        self._symbols = [problem.symbol(name) for name in eliminator.unknowns]
        self._facts: dict[Reason, _Known] = {}

    def proof(self, goal: Statement) -> Fact:
        """Raises InvalidProofError if elimination has no reason for some part of it."""
        if goal.op == "and":
            return follows(goal, *map(self.proof, goal.parts))
        if goal.op == "!=":
            side = 1 if self._reasons(below(0, goal.term)) else -1
            signed = self.proof(below(0, goal.term * side))
            return rules.combine(
                goal, (signed,), (Product(ONE, (0,)),), (Multiple(1, -ONE * side),), ()
            )
        if not (found := goal.op in (">", ">=") and self._reasons(goal)):
            raise InvalidProofError("elimination does not show that a term has a value")
        top, bottom = (_Summand(value, [self._known(reason)]) for value, reason in found)
        return self._combined(goal, bottom, [top], cleared=goal.term)

    def _reasons(self, goal: Statement) -> Sequence[tuple[Polynomial, Reason]] | None:
        return self.eliminator.reasons(*self._fraction(goal.term), strict=goal.op == ">")

    def _fraction(self, x: Term) -> tuple[Polynomial, Polynomial]:
        one = self.eliminator.ring.constant(1)
        top, bottom = 0 * one, one
        for monomial, c in x:
            a, b = c * one, one
            for atom, power in monomial:
                if atom.op == "inverse":
                    under, over = self._fraction(atom.args[0])
                else:
                    over, under = self.eliminator.unknowns[atom.args[0]], one
                over, under = (over, under) if power > 0 else (under, over)
                a, b = a * over ** abs(power), b * under ** abs(power)
            common = bottom.gcd(b)
            top, bottom = top * (b / common) + a * (bottom / common), bottom * (b / common)
        common = top.gcd(bottom) * bottom.leading_coefficient()
        return top / common, bottom / common

    def _term(self, polynomial: Polynomial) -> Term:
        def monomial(powers: Iterable[int]) -> Term:
            pairs = zip(self._symbols, map(int, powers), strict=True)
            return single(tuple(sorted(pair for pair in pairs if pair[1])))

        return total((monomial(powers) * c for powers, c in polynomial.terms()), ())

    def _known(self, reason: Reason) -> _Known:
        if reason.polynomial.is_constant():
            return _Known(TRIVIAL, fmpq(1))
        if reason not in self._facts:
            goal = compare(">" if reason.strict else ">=", self._term(reason.polynomial))
            self._facts[reason] = _known_as(self._fact(reason, goal), reason.polynomial)
        return self._facts[reason]

    def _fact(self, reason: Reason, goal: Statement) -> Fact:
        whole, alone = reason.polynomial, _Summand(reason.polynomial**0, [])
        match reason:
            case Given():
                said = BareReader(self.problem, proving=False).statement(reason.hypothesis)
                fact = follows(said, rules.given(self.problem, to_text(reason.hypothesis)))
                if said == goal:
                    return fact
                factors = [_Known(fact, fmpq(1)), self._known(reason.positive)]
                return self._combined(
                    goal, alone, [_Summand(reason.denominator, factors)], said.term
                )
            case Added():
                scaled = (
                    p.polynomial / abs(p.polynomial.leading_coefficient()) for p in reason.parts
                )
                parts = [
                    _Summand(x, [self._known(p)]) for x, p in zip(scaled, reason.parts, strict=True)
                ]
                return self._combined(goal, alone, parts)
            case Factored():
                product = _Summand(whole, [*map(self._known, reason.factors)], reason.root)
                return self._combined(goal, alone, [product])
        assert isinstance(reason, Bounded)
        if reason.ends[1:]:
            return self._between_ends(reason, goal)
        (end,), degree = reason.ends, len(reason.pieces) - 1
        scale = _Summand(end.bottom**degree, [self._known(end.positive)] * degree)
        room = _Summand(end.room.polynomial, [self._known(end.room)])
        return self._combined(goal, scale, self._pieces(reason, room, alone))

    def _pieces(self, reason: Bounded, u: _Summand, v: _Summand) -> list[_Summand]:
        degree = len(reason.pieces) - 1
        return [
            _Summand(
                piece * u.value**j * v.value ** (degree - j),
                [self._known(reason.signs[j]), *u.factors * j, *v.factors * (degree - j)],
            )
            for j, piece in enumerate(reason.pieces)
            if not piece.is_zero()
        ]

    def _between_ends(self, reason: Bounded, goal: Statement) -> Fact:
        """Strictly between them it is a sum of the pieces, and at an end it is one of them."""
        degree, ends = len(reason.pieces) - 1, reason.ends
        inside = [below(0, self._term(end.room.polynomial)) for end in ends]
        u, v = (
            _Summand(
                room,
                [self._known(end.room)] if end.strict else [_known_as(rules.suppose(case), room)],
            )
            for end, case in zip(ends, inside, strict=True)
            for room in [end.room.polynomial]
        )
        parts = [
            _Summand(room.value * end.bottom, [*room.factors, self._known(end.positive)])
            for room, end in ((u, ends[1]), (v, ends[0]))
        ]
        width = parts[0].value + parts[1].value
        alone = _Summand(width**0, [])
        wide = below(0, self._term(width))
        if wide == FALSE:  # the ends leave no room between them
            found = self._combined(goal, _Summand(0 * width, []), [*parts, _Summand(-width, [])])
        else:
            factors = [] if wide == TRUE else [_known_as(self._combined(wide, alone, parts), width)]
            scale = _Summand(width**degree, factors * degree)
            found = self._combined(goal, scale, self._pieces(reason, u, v))
        for end, case, place in zip(ends, inside, (0, degree), strict=True):
            if not end.strict:
                found = by_cases(goal, case, found, self._at_end(reason, goal, place, ~case))
        return found

    def _at_end(self, reason: Bounded, goal: Statement, place: int, no_room: Statement) -> Fact:
        end, piece, degree = reason.ends[bool(place)], reason.pieces[place], len(reason.pieces) - 1
        room = self._term(end.room.polynomial)
        zero = between(equal(room, 0), self._known(end.room).fact, rules.suppose(no_room))
        by = self._term((reason.polynomial * end.bottom**degree - piece) / end.room.polynomial)
        scale = _Summand(end.bottom**degree, [self._known(end.positive)] * degree)
        pieces = [] if piece.is_zero() else [_Summand(piece, [self._known(reason.signs[place])])]
        side = 1 if zero.statement.term == room else -1
        return self._combined(goal, scale, pieces, vanishing=(zero, by * side))

    def _combined(
        self,
        goal: Statement,
        scale: _Summand,
        summands: Sequence[_Summand],
        cleared: Term = ONE,
        vanishing: tuple[Fact, Term] | None = None,
    ) -> Fact:
        """The goal, times the scale, is the sum. `cleared` has the quotients that cancel in it."""
        inverses = atoms_in(cleared, "inverse")[::-1]
        equations = [
            by_law(equal(x * atom.term, 1), "reciprocal", (x,), self.proof(~equal(x, 0)))
            for atom in inverses
            for x in atom.args
        ]
        factors = (known.fact for each in (scale, *summands) for known in each.factors)
        facts = (*equations, *factors, *(vanishing[:1] if vanishing else ()))
        places = {f: k for k, f in enumerate(dict.fromkeys(f for f in facts if f is not TRIVIAL))}

        def product(each: _Summand, *denial: int) -> Product:
            weight = each.value.leading_coefficient()
            for known in each.factors:
                weight /= known.lead
            cited = (*(places[k.fact] for k in each.factors if k.fact is not TRIVIAL), *denial)
            if each.root is None or each.root.is_constant():
                return Product(ONE * weight, cited)
            weight /= each.root.leading_coefficient() ** 2
            return Product(ONE * weight, cited, (self._term(each.root),), ((fmpq(1),),))

        terms = [(scale, [len(places)]), *((each, []) for each in summands)]
        return rules.combine(
            goal,
            tuple(places),
            tuple(product(x, *denial) for x, denial in terms if not x.value.is_zero()),
            (Multiple(places[vanishing[0]], vanishing[1]),) if vanishing else (),
            tuple(Removal(places[fact], a) for fact, a in zip(equations, inverses, strict=True)),
        )


def _known_as(fact: Fact, polynomial: Polynomial) -> _Known:
    return _Known(fact, polynomial.leading_coefficient())
