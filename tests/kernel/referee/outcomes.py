"""Expectations by listing the outcomes of coins and signs, and the laws of chance held to them."""

import inspect
import math
from contextlib import suppress
from typing import get_type_hints

from referee.recipes import INDICES, Recipe, built, within_reach
from referee.worlds import (
    ONE,
    SYMBOLS,
    OutOfReachError,
    World,
    mp,
    problem_in,
    theory_of,
    tidy,
)
from theorycheck.kernel.lemmas import chance, chance_laws, rules
from theorycheck.kernel.lemmas.laws import LAWS
from theorycheck.kernel.lemmas.statements import TRUE, at_most, compare
from theorycheck.kernel.lemmas.terms import Atom, Term, number
from theorycheck.kernel.rules import InvalidProofError

RANDOM = {
    "X": {"type": "real", "index": "i in 1..n", "law": "bernoulli(b[i]/2)"},
    "Y": {"type": "real", "law": "rademacher"},
    "Z": {"type": "real", "law": "binomial(2, p)"},
}
PROBLEM = problem_in(theory_of(SYMBOLS | RANDOM))
ATOMS = {name: PROBLEM.symbol(name) for name in "XYZxpn"}
OF_CHANCE = [name for name, law in LAWS.items() if law.__module__ == chance_laws.__name__]
OF_OUTCOMES = [name for name in OF_CHANCE if name != "normal_product"]
"""That law has no discrete instance, so it is held against an integral."""


class _UndrawnError(Exception):
    pass


class Outcomes(World):
    """A draw whose parameters are not valid is 0."""

    def __init__(self, draw):
        super().__init__(draw)
        self.outcome = {}

    def of(self, x, bound=()):
        is_random = isinstance(x, Atom) and x.random
        return self._node(x, bound) if is_random else super().of(x, bound)

    def _node(self, x, bound):
        if x.op == "expect":
            return tidy(self.mean(lambda: self.of(x.args[0], bound)))
        if x.op == "capped":
            return min(tidy(self.mean(lambda: mp.exp(self.of(x.args[0], bound)))), 2 * ONE)
        return super()._node(x, bound)

    def drawn(self, atom, *indices):
        if not atom.law:
            return super().drawn(atom, *indices)
        if (atom, indices) not in self.outcome:
            raise _UndrawnError(atom, indices)
        return self.outcome[atom, indices]

    def mean(self, value):
        outer, self.outcome = self.outcome, {}
        try:
            return self._from_here(value)
        finally:
            self.outcome = outer

    def _from_here(self, value):
        if len(self.outcome) > 7:
            raise OutOfReachError
        try:
            return value()
        except _UndrawnError as undrawn:
            key, found = undrawn.args, 0
        for drawn, odds in self._odds(*key).items():
            self.outcome[key] = mp.mpf(drawn)
            found += odds * self._from_here(value)
        del self.outcome[key]
        return found

    def _odds(self, atom, indices):
        if atom == ATOMS["Y"]:
            return {-1: ONE / 2, 1: ONE / 2}
        n, p = 2, self.drawn(ATOMS["p"])
        if atom == ATOMS["X"]:
            n, p = 1, self.drawn(PROBLEM.symbol("b"), *indices) / 2
        odds = {k: math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)}
        return {k: each for k, each in odds.items() if each} if p <= 1 else {0: ONE}

    def is_sure(self, truth):
        return tidy(self.mean(lambda: int(not truth()))) == 0


def _fixed(draw):
    return draw.choice([*(ATOMS[name].term for name in "xpn"), *map(number, (-1, 0, 1, 1, 2))])


def _draw(draw):
    index = draw.choice([*(each.term for each in INDICES[:3]), number(1), number(2)])
    member = built(Recipe("member", (ATOMS["X"], (index,))))
    return draw.choice((member, member, ATOMS["Y"].term, ATOMS["Z"].term))


def random_term(draw, depth):
    if not depth:
        return _draw(draw)

    def part():
        return draw.choice((random_term(draw, depth - 1), _draw(draw), _fixed(draw)))

    ends = (number(1), ATOMS["n"].term)
    return draw.choice(
        (
            lambda: Recipe("+", (part(), part())),
            lambda: Recipe("*", (part(), part())),
            lambda: Recipe("max", (part(), part())),
            lambda: Recipe("exp", (part(),)),
            lambda: Recipe("expect", (part(),)),
            lambda: Recipe("indicator", (Recipe(">", (part(),)),)),
            lambda: Recipe("sum", (draw.choice(INDICES), *ends, part())),
        )
    )()


@within_reach
def expectation(draw):
    """The normal form of an expectation is the mean of what was written."""
    made = built(recipe := Recipe("expect", (random_term(draw, 3),)))
    world = Outcomes(draw)
    assert tidy(world.of(made) - world.of(recipe)) == 0, recipe
    return "agreed"


def _argument(draw, name, kind):
    if kind is Atom:
        return INDICES[0] if name == "i" else _draw(draw).atom
    if kind is not Term:
        return draw.random() < 0.3 if kind is bool else draw.randint(1, 4)
    if name in ("low", "high") and draw.random() < 0.5:
        return number(draw.randint(0, 1)) if name == "low" else ATOMS["n"].term
    if draw.random() < (0.1 if name in ("x", "y", "body", "other") else 0.8):
        return _fixed(draw)
    return built(random_term(draw, draw.randint(0, 2))) - draw.choice((0, 1, 2))


@within_reach
def law(name, draw):
    """An instance of the law is true at every outcome."""
    hints = get_type_hints(LAWS[name])
    for _ in range(100):
        with suppress(InvalidProofError):
            names = inspect.signature(LAWS[name]).parameters
            arguments = [_argument(draw, each, hints[each]) for each in names]
            if (statement := LAWS[name](*arguments)) != TRUE:
                break
    else:
        return "refused"
    for world in (Outcomes(draw) for _ in range(3)):
        assert world.is_sure(lambda world=world: world.of(statement)), (name, arguments)
    return "true"


@within_reach
def average(draw):
    """What passes to expectations does so only if it was true at every outcome."""
    x = built(random_term(draw, 2))
    larger = rules.law("larger", x, y := _fixed(draw))
    top = built(Recipe("max", (x, y)))
    supposed = rules.suppose(compare(draw.choice((">=", ">", "==")), x))
    fact = rules.average(draw.choice((rules.logic(at_most(x, top), (larger,)), supposed)))
    world = Outcomes(draw)
    assert world.is_sure(lambda: world.holds(fact)), fact.statement
    return "true" if chance.expect(x).atoms else "trivial"
