"""The derivative of a term in one variable, and where that formula is right.

Sums, products and exponentials of differentiable functions are differentiable. So is the logarithm
or a root of one that is positive, and the reciprocal of one that is not 0. The variable may stand
under no other operation. An atom with a negative or fractional power is positive by its sort.
"""

from theorycheck.kernel.lemmas.scalars import inverse
from theorycheck.kernel.lemmas.statements import Statement, below, equal, every
from theorycheck.kernel.lemmas.terms import ONE, Atom, Term, number, require_numbers, single, total
from theorycheck.kernel.rules import require

SMOOTH = frozenset(("exp", "log", "root", "inverse"))


def derivative(body: Term, x: Atom) -> Term:
    """It is the true one wherever `differentiable` holds."""
    require_numbers(body)
    return total(rest * _slope(atom, x) for atom, rest in partials(body, x))


def partials(body: Term, x: Atom) -> list[tuple[Atom, Term]]:
    """Each atom that depends on x, with the derivative of the polynomial in it."""
    found: dict[Atom, list[Term]] = {}
    for monomial, c in body:
        for atom, power in (pair for pair in monomial if x in pair[0].inside):
            lowered = ((a, k - 1 if a == atom else k) for a, k in monomial)
            rest = single(tuple(pair for pair in lowered if pair[1]), c)
            found.setdefault(atom, []).append(rest * number(power))
    return [(atom, total(terms)) for atom, terms in found.items()]


def _slope(atom: Atom, x: Atom) -> Term:
    if atom == x:
        return ONE
    require(atom.op in SMOOTH, f"{atom.op} has no derivative")
    inner = derivative(u := atom.args[0], x)
    if atom.op == "exp":
        return inner * atom.term
    if atom.op == "log":
        return inner * inverse(u)
    if atom.op == "root":
        return inner * atom.term * inverse(u) / int(atom.args[1])
    return -inner * atom.term**2


def differentiable(body: Term, x: Atom) -> Statement:
    moving = (node for node in body.inside if x in node.inside and node.op in SMOOTH - {"exp"})
    return every(
        ~equal(node.args[0], 0) if node.op == "inverse" else below(0, node.args[0])
        for node in moving
    )
