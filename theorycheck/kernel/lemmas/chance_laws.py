"""The laws of probability that the kernel takes as true. `chance` says what their terms mean.

With the rule `average` they give the inequalities of Markov, Chebyshev and Jensen, and the union
bound, none of which is a law. The moments and generating functions are those in Johnson, Kotz and
Balakrishnan, "Continuous Univariate Distributions", and Johnson, Kemp and Kotz, "Univariate
Discrete Distributions".
"""

from math import comb, prod

from flint import fmpz

from theorycheck.kernel.lemmas.binders import for_all, fresh, substitute, summed
from theorycheck.kernel.lemmas.chance import (
    Distribution,
    apart,
    capped,
    draw_of,
    expect,
    fair,
    prob,
)
from theorycheck.kernel.lemmas.laws import registered
from theorycheck.kernel.lemmas.scalars import EXPANDED, exp, log, minimum
from theorycheck.kernel.lemmas.statements import TRUE, Statement, at_most, below, equal, every
from theorycheck.kernel.lemmas.terms import ONE, Atom, Term, product, total
from theorycheck.kernel.rules import InvalidProofError, require


def law_of(x: Atom) -> tuple[Distribution, Statement]:
    """The law of one drawn number, and the condition on which it has that law."""
    draw = draw_of(x)
    if not draw or x.sort.shape or not isinstance(draw.symbol.law, Distribution):
        raise InvalidProofError("that is not one drawn number")
    _require_fixed(*draw.indices)
    shape, law = draw.symbol.sort.shape, draw.symbol.law
    rank = len(draw.indices) - len(shape)
    require(rank == law.rank, "a member has the wrong number of indices")
    places = zip(draw.indices[rank:], shape, strict=True)
    law = law.at(draw.indices[:rank])
    return law, law.valid & every(at_most(1, i, space.size) for i, space in places)


def _require_fixed(*terms: Term) -> None:
    require(not any(x.random for x in terms), "that must not be random")


# Sums and independence


@registered
def expected_sum(i: Atom, low: Term, high: Term, body: Term, other: Term) -> Statement:
    """An expectation may be taken inside a sum, with a factor that multiplies the sum."""
    require(i not in other.free, "the other term depends on the index")
    _require_fixed(low, high)
    each = summed(i, low, high, expect(body * other))
    return equal(expect(summed(i, low, high, body) * other), each)


@registered
def independence(x: Term, y: Term) -> Statement:
    """E xy = E x · E y for terms that share no draw."""
    return apart(x, y).implies(equal(expect(x * y), expect(x) * expect(y)))


@registered
def independent_pair(x: Term, y: Term) -> Statement:
    """If E exp is at most 1 for two terms that share no draw, it is so for their sum."""
    return (apart(x, y) & fair(x) & fair(y)).implies(fair(x + y))


def mutually_apart(i: Atom, low: Term, high: Term, body: Term) -> Statement:
    """That no draw is in the body at two indices."""
    require(i not in low.free | high.free, "an end depends on the index")
    _require_fixed(low, high)
    later = substitute(body, {i: (j := fresh()).term})
    return for_all(i, low, high, for_all(j, i.term + 1, high, apart(body, later)))


@registered
def independent_terms(i: Atom, low: Term, high: Term, body: Term) -> Statement:
    """The same for a sum over a range."""
    each = mutually_apart(i, low, high, body) & for_all(i, low, high, fair(body))
    return each.implies(fair(summed(i, low, high, body)))


# Exponential moments


@registered
def uncapped(x: Term) -> Statement:
    """Where exp x has an expectation, `capped` is the lesser of that and 2."""
    return equal(capped(x), minimum(expect(exp(x)), 2 * ONE))


@registered
def discounted(x: Term, by: Term) -> Statement:
    """If E exp x ≤ 1, then E exp(x − c) ≤ 1 for c ≥ 0."""
    _require_fixed(by)
    return (fair(x) & at_most(0, by)).implies(fair(x - by))


@registered
def chernoff(x: Term, t: Term) -> Statement:
    """If E exp x ≤ 1, then x ≥ t has probability at most exp(−t) (Chernoff, 1952)."""
    _require_fixed(t)
    return fair(x).implies(at_most(prob(at_most(t, x)), exp(-t)))


@registered
def hoeffding(x: Term, low: Term, high: Term, s: Term) -> Statement:
    """E exp s(x − E x) ≤ exp(s²(b − a)²/8) if a ≤ x ≤ b almost surely (Hoeffding, 1963, (4.16))."""
    _require_fixed(low, high, s)
    bounded = at_most(prob(~at_most(low, x, high)), 0)
    return bounded.implies(fair(s * (x - expect(x)) - (s * (high - low)) ** 2 / 8))


# Each law of a draw


def support_of(x: Atom) -> Statement:
    match law_of(x)[0][:2]:
        case "uniform", (a, b):
            return at_most(a, x.term, b)
        case "bernoulli", _:
            return at_most(0, x.term, 1) & equal(x.term**2, x.term)
        case "rademacher", _:
            return at_most(-1, x.term, 1) & equal(x.term**2, 1)
        case "binomial", (n, _):
            return at_most(0, x.term, n)
        case "chi2", _:
            return at_most(0, x.term)
    return TRUE


@registered
def support(x: Atom) -> Statement:
    """A draw lies in the support of its law."""
    return law_of(x)[1].implies(support_of(x))


def moment_of(x: Atom, k: int) -> Term:
    require(1 <= k <= EXPANDED, "a degree is out of range")
    match law_of(x)[0][:2]:
        case "normal", (mean, sd):
            pairings = ((j, comb(k, j) * prod(range(1, j, 2))) for j in range(0, k + 1, 2))
            return total(mean ** (k - j) * sd**j * ways for j, ways in pairings)
        case "uniform", (a, b):
            return total(a**j * b ** (k - j) for j in range(k + 1)) / (k + 1)
        case "bernoulli", (p,):
            return total([p])
        case "binomial", (n, p):
            falling = (product((n - m) * p for m in range(j)) for j in range(k + 1))
            return total(f * int(fmpz.stirling_s2(k, j)) for j, f in enumerate(falling))
        case "chi2", (freedom,):
            return product(freedom + 2 * j for j in range(k))
    return ONE * (1 - k % 2)


@registered
def moment(x: Atom, k: int) -> Statement:
    """E Xᵏ for a draw X."""
    return law_of(x)[1].implies(equal(expect(x.term**k), moment_of(x, k)))


def cumulant_of(x: Atom, s: Term, squared: bool) -> tuple[Term, Statement]:
    """sX − log E exp sX, or the same for the squared deviation, and where that is finite."""
    _require_fixed(s)
    match *law_of(x)[0][:2], squared:
        case "normal", (mean, sd), True:
            room = 1 - 2 * s * sd**2
            return s * (x.term - mean) ** 2 + log(room) / 2, below(0, room)
        case "normal", (mean, sd), False:
            return s * (x.term - mean) - (s * sd) ** 2 / 2, TRUE
        case "chi2", (freedom,), False:
            return s * x.term + freedom * log(1 - 2 * s) / 2, below(2 * s, 1)
        case "bernoulli" | "binomial", (*n, p), False:
            return s * x.term - product(n) * log(1 - p + p * exp(s)), TRUE
        case "rademacher", _, False:
            return s * x.term - log((exp(s) + exp(-s)) / 2), TRUE
    raise InvalidProofError("that generating function is not known")


@registered
def generating_function(x: Atom, s: Term, squared: bool) -> Statement:
    """E exp sX for a draw X, or E exp s(X − μ)² for a normal one."""
    centred, finite = cumulant_of(x, s, squared)
    return (law_of(x)[1] & finite).implies(equal(capped(centred), 1))


def product_cumulant(x: Atom, y: Atom, s: Term) -> tuple[Term, Statement]:
    """sXY − log E exp sXY for two centred normal draws, and where that is finite."""
    _require_fixed(s)
    (first, drawn), (second, also) = law_of(x), law_of(y)
    centred = all(law.name == "normal" and not law.parameters[0] for law in (first, second))
    require(centred, "that generating function is not known")
    room = 1 - (s * first.parameters[1] * second.parameters[1]) ** 2
    return s * x.term * y.term + log(room) / 2, drawn & also & apart(x.term, y.term) & below(
        0, room
    )


@registered
def normal_product(x: Atom, y: Atom, s: Term) -> Statement:
    """E exp sXY = (1 − s²σ²σ′²)^(−1/2) for independent centred normal draws (Craig, 1936)."""
    centred, finite = product_cumulant(x, y, s)
    return finite.implies(equal(capped(centred), 1))
