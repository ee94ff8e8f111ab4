"""Bounds on log E exp(sx), for a term x that is a sum of independent parts.

A bound is first written down, with s unknown, so that the best s can be found. Only then is it
proved. Each part is bounded by its law's own function where that is plain. A bounded part may use
Hoeffding's lemma, and a coin may use Poisson's function, which is better in a far tail.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from theorycheck.kernel.lemmas import chance, chance_laws, rules
from theorycheck.kernel.lemmas.arithmetic import by_powers
from theorycheck.kernel.lemmas.binders import opened, summed
from theorycheck.kernel.lemmas.chance import Span, fair
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.scalars import exp
from theorycheck.kernel.lemmas.statements import Statement, at_most, equal
from theorycheck.kernel.lemmas.terms import ONE, ZERO, Atom, Term, product, single, total
from theorycheck.kernel.rules import InvalidProofError
from theorycheck.solver.whole.branch import Branch, Prover
from theorycheck.solver.whole.deriving import averaged, follows, indicated

_UNKNOWN = "no bound is known for a term of this form"


class Bound(NamedTuple):
    centred: Term
    """sx less the bound."""
    proof: Callable[[], Fact | None]
    """That the expectation of exp(centred) is at most 1."""


def random_part(x: Term) -> Term:
    return total((part for pair in x if (part := single(*pair)).random), ())


def bounds(branch: Branch, x: Term, prove: Prover) -> Iterator[Callable[[Term], Bound]]:
    """Each way to bound it, as a function of s."""
    seen = []
    for way in (_Way(prove, poisson=False), _Way(prove, poisson=True)):
        with suppress(InvalidProofError):
            if (centred := way.of(branch, x).centred) not in seen:
                seen.append(centred)
                yield lambda s, way=way: way.of(branch, x * s)  # type: ignore[misc]


@dataclass(frozen=True)
class _Way:
    prove: Prover
    poisson: bool

    def of(self, branch: Branch, x: Term) -> Bound:
        index, groups = branch.new_variable(), dict[Atom | Span, Term]()
        for monomial, c in random_part(x):
            (atom, power), *others = (pair for pair in monomial if pair[0].random)
            if len(others) == 1 and power == others[0][1] == 1 and len(random_part(x)) == 1:
                factor = single(tuple(pair for pair in monomial if not pair[0].random), c)
                return self._product(branch, atom, others[0][0], factor)
            if others or (atom.op == "sum" and power != 1):
                raise InvalidProofError(_UNKNOWN)
            key: Atom | Span = atom
            part = single(monomial, c)
            if atom.op == "sum":
                factor = single(tuple(pair for pair in monomial if pair[0] != atom), c)
                key, part = (index, atom.args[1], atom.args[2]), factor * opened(atom, index.term)
            groups[key] = groups.get(key, ZERO) + part
        if not groups:
            raise InvalidProofError(_UNKNOWN)
        first, *rest = (
            self._part(branch, key, part) if isinstance(key, Atom) else self._sum(branch, key, part)
            for key, part in groups.items()
        )
        for other in rest:
            first = self._pair(branch, first, other)
        return first

    def _by(self, branch: Branch, goal: Statement, law: Fact, *facts: Fact | None) -> Fact | None:
        """The goal, from a law whose other conditions are still to be proved."""
        known = [fact for fact in facts if fact]
        if len(known) < len(facts):
            return None
        settled = {goal, *(~fact.statement for fact in known)}
        for part in law.statement.parts if law.statement.op == "or" else ():
            if part not in settled:
                if not (found := self.prove(branch, ~part)):
                    return None
                known.append(found)
        return follows(goal, law, *known)

    def _pair(self, branch: Branch, a: Bound, b: Bound) -> Bound:
        def proof() -> Fact | None:
            law = rules.law("independent_pair", a.centred, b.centred)
            return self._by(branch, fair(a.centred + b.centred), law, a.proof(), b.proof())

        return Bound(a.centred + b.centred, proof)

    def _sum(self, branch: Branch, span: Span, body: Term) -> Bound:
        each = self.of(branch.within(*span), body)

        def proof() -> Fact | None:
            law, typical = rules.law("independent_terms", *span, each.centred), each.proof()
            every = typical and rules.generalise(typical, *span)
            return self._by(branch, fair(summed(*span, each.centred)), law, every)

        return Bound(summed(*span, each.centred), proof)

    def _part(self, branch: Branch, atom: Atom, x: Term) -> Bound:
        """x is a polynomial in the atom."""
        powers = by_powers(x, atom)
        degree, s = max(powers.items(), key=lambda pair: pair[0])
        if atom.op == "indicator" and degree == 1:
            return self._bounded(branch, atom.term, (ZERO, ONE), s)
        name, parameters, _ = chance_laws.law_of(atom)[0]
        if name == "normal" and degree == 2:
            if (x - s * (atom.term - parameters[0]) ** 2).random:
                raise InvalidProofError(_UNKNOWN)
            return self._exact(branch, atom, s, squared=True)
        if degree != 1:
            raise InvalidProofError(_UNKNOWN)
        if name in ("normal", "chi2"):
            return self._exact(branch, atom, s, squared=False)
        if name == "binomial" or (name == "bernoulli" and self.poisson):
            return self._as_poisson(branch, atom, s, product(parameters))
        ends = {"uniform": parameters, "bernoulli": (ZERO, ONE), "rademacher": (-ONE, ONE)}[name]
        return self._bounded(branch, atom.term, ends, s)

    def _exact(self, branch: Branch, draw: Atom, s: Term, *, squared: bool) -> Bound:
        centred = chance_laws.cumulant_of(draw, s, squared)[0]
        return self._by_law(branch, centred, "generating_function", draw, s, squared)

    def _product(self, branch: Branch, x: Atom, y: Atom, s: Term) -> Bound:
        centred = chance_laws.product_cumulant(x, y, s)[0]
        return self._by_law(branch, centred, "normal_product", x, y, s)

    def _by_law(self, branch: Branch, centred: Term, name: str, *args: Atom | Term | bool) -> Bound:
        def proof() -> Fact | None:
            one = self._by(branch, equal(chance.capped(centred), 1), rules.law(name, *args))
            return one and branch.alone(one).shown(fair(centred))

        return Bound(centred, proof)

    def _as_poisson(self, branch: Branch, draw: Atom, s: Term, mean: Term) -> Bound:
        exact = self._exact(branch, draw, s, squared=False)
        centred = s * draw.term - mean * (exp(s) - 1)

        def proof() -> Fact | None:
            law = rules.law("discounted", exact.centred, exact.centred - centred)
            return self._by(branch, fair(centred), law, exact.proof())

        return Bound(centred, proof)

    def _bounded(self, branch: Branch, x: Term, ends: tuple[Term, ...], s: Term) -> Bound:
        low, high = ends
        centred = s * (x - chance.expect(x)) - (s * (high - low)) ** 2 / 8

        def proof() -> Fact | None:
            inside = self.prove(branch, at_most(low, x, high))
            law = rules.law("hoeffding", x, low, high, s)
            return self._by(branch, fair(centred), law, inside and never(branch, inside))

        return Bound(centred, proof)


def never(branch: Branch, fact: Fact) -> Fact | None:
    """That the opposite of what is true at every outcome has probability at most 0."""
    event = ~fact.statement
    zero = averaged(indicated(event, fact))
    return zero and branch.alone(zero).shown(at_most(chance.prob(event), 0))
