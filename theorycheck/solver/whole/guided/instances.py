"""Each universal fact, at the indices that are in use for the members which it speaks of."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, product

from theorycheck.kernel.lemmas import binders
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import Statement, at_most
from theorycheck.kernel.lemmas.terms import Atom, Node, Term
from theorycheck.solver.whole.branch import Branch
from theorycheck.solver.whole.deriving import at_index, is_ground, solved_for

Place = tuple[str, int]
"""A family, and the position of one of its indices."""
Ends = tuple[Term, Term]
Axes = Mapping[str, tuple[str, ...]]
_MOST = 64
"""The most instances of one fact in one pass."""


def _indices(nodes: Iterable[Node]) -> Iterator[tuple[Place, Term]]:
    for node in sorted(node for node in nodes if node.op == "member"):
        yield from (((node.args[0].args[0], k), index) for k, index in enumerate(node.args[1]))


@lru_cache(maxsize=1 << 10)
def _opened(statement: Statement) -> tuple[dict[Atom, Ends], Statement]:
    variables = {}
    while statement.op == "all":
        variables[index := binders.fresh()] = statement.args[1], statement.args[2]
        statement = binders.opened(statement, index.term)
    return variables, statement


@lru_cache(maxsize=1 << 12)
def _places(body: Statement, variable: Atom) -> list[tuple[Place, Term]]:
    """Where it stands, and what is added to it there."""
    shifts = ((place, index - variable.term) for place, index in _indices(body.inside))
    return [(place, shift) for place, shift in shifts if shift.value is not None]


def instantiate(branch: Branch, axes: Axes, free: Sequence[tuple[Ends, Term]]) -> None:
    """`free` are the goal's own indices, which serve where no member shows what to take."""

    def axis(place: Place) -> object:
        return axes[place[0]][place[1]] if place[0] in axes else place

    spoken = frozenset().union(*(each.inside for each in branch.known if each.op != "all"))
    in_use: dict[object, dict[Term, None]] = defaultdict(dict)
    for place, index in _indices(spoken):
        if is_ground(index):
            in_use[place][index] = in_use[axis(place)][index] = None

    def bound(ends: Ends) -> Iterator[Term]:
        return (v.term for v in branch.variables if at_most(ends[0], v.term) in branch.known)

    def candidates(body: Statement, variable: Atom, ends: Ends) -> list[Term]:
        places = _places(body, variable)
        latest = max((shift.value or 0 for _, shift in places), default=0)
        return (
            [at - by for place, by in places if by.value == latest for at in in_use[place]]
            or [at - by for place, by in places for at in in_use[place]]
            or [at for place, _ in places for at in in_use[axis(place)]]
            or [*_named(body, variable), *(at for own, at in free if own == ends), *bound(ends)]
            or [*filter(is_ground, (node.args[2] for node in sorted(spoken) if node.op == "sum"))]
        )

    for fact in branch.facts("all"):
        variables, body = _opened(fact.statement)
        choices = [dict.fromkeys(candidates(body, *each)) for each in variables.items()]
        for indices in islice(product(*choices), _MOST):
            if ("instance", fact.statement, indices) not in branch.done:
                _take(branch, fact, dict(zip(variables, indices, strict=True)))


def _named(body: Statement, variable: Atom) -> Iterator[Term]:
    """What the equations in a fact make one of its indices, in terms of the others."""
    for equation in (node for node in sorted(body.inside) if node.op in ("==", "!=")):
        value = solved_for(equation.args[0], variable)
        if value is not None and value.whole and value.atoms and is_ground(value):
            yield value


def _take(branch: Branch, fact: Fact, indices: Mapping[Atom, Term]) -> None:
    whole = fact.statement
    for chosen in indices.values():
        index = branch.plain(binders.substitute(chosen, indices))
        if fact.statement.op != "all" or not index.free.isdisjoint(indices):
            return
        _, low, high, _ = fact.statement.args
        if not (inside := branch.shown(at_most(low, index, high))):
            return
        fact = at_index(fact, index, inside)
    branch.once("instance", whole, tuple(indices.values()))
    branch.add(fact)
