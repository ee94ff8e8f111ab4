"""The gradient of a defined function, by the chain rule on its normal form.

The argument may stand only under sums, inner products, exp, log and reciprocals. Whatever the
function needs of it must be an open condition, so the function has values all around the point.
"""

from itertools import count

from theorycheck.kernel.lemmas import binders, linear
from theorycheck.kernel.lemmas.derivatives import partials
from theorycheck.kernel.lemmas.scalars import inverse
from theorycheck.kernel.lemmas.statements import Statement
from theorycheck.kernel.lemmas.terms import ONE, Atom, Shape, Sort, Term, total
from theorycheck.kernel.rules import require

_SMOOTH = frozenset(("variable", "exp", "log", "inverse", "sum", "dot", "@", ">", "!="))
_LOGIC = frozenset(("and", "or", "all"))
_serial = count()


def argument(shape: Shape) -> Atom:
    """A variable that occurs nowhere. Its name is not text, so no file can name it."""
    require(len(shape) <= 1, "a gradient is taken in a number or a vector")
    return Atom("variable", next(_serial), False, sort=Sort(shape))


def gradient(body: Term, needs: Statement, x: Atom) -> Term:
    """It is the true one wherever the needs of the body are met."""
    moving = (node for node in body.inside | needs.inside if x in node.inside)
    require(all(node.op in _SMOOTH | _LOGIC for node in moving), "it may have no gradient")
    return _of(body, x)


def _of(body: Term, x: Atom) -> Term:
    require(not body.shape, "only a number has a gradient")
    return total((rest * _of_atom(atom, x) for atom, rest in partials(body, x)), x.sort.shape)


def _of_atom(atom: Atom, x: Atom) -> Term:
    if atom == x:
        return ONE
    if atom.op == "sum":
        index, (_, low, high, _) = binders.fresh(), atom.args
        return binders.summed(index, low, high, _of(binders.opened(atom, index.term), x))
    if atom.op == "dot":
        word = linear.word_of(atom)
        require(all(a == x or x not in a.inside for a, _ in word), "a vector moves inside another")
        ends = (side for side in (word, linear.flipped(word)) if side[0][0] == x)
        return total(linear.written(side[1:], x.sort.shape) for side in ends)
    (inner,) = atom.args
    outer = {"exp": atom.term, "log": inverse(inner), "inverse": -(atom.term**2)}[atom.op]
    return outer * _of(inner, x)
