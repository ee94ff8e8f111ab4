"""The conditions on which a goal may be split, the most promising first."""

from collections.abc import Iterable, Iterator

from theorycheck.kernel.lemmas.statements import SIGNS, Statement
from theorycheck.kernel.lemmas.terms import Atom, Node
from theorycheck.solver.whole.branch import Branch
from theorycheck.solver.whole.deriving import atoms_in
from theorycheck.solver.whole.guided.settling import ground

_UNKNOWNS = ("member", "dot", "sum", "greatest")


def bounded_maximum(branch: Branch) -> Atom | None:
    """One that the goal bounds from above, so that each of its parts is a goal of its own."""
    denial = branch.focus.statement if branch.focus else None
    if not denial or denial.op not in (">", ">="):
        return None
    unsigned = (
        [(a, k) for a, k in monomial if not a.sort.positive] for monomial, c in denial.term if c > 0
    )
    alone = (factors[0][0] for factors in unsigned if [k for _, k in factors] == [1])
    return next((atom for atom in alone if atom.op in ("max", "greatest")), None)


def of_the_goal(branch: Branch) -> Iterator[Statement]:
    """Its own tests, and the values of those of its unknowns that have only a few."""
    for condition in _within(branch, [branch.focus.statement] if branch.focus else []):
        if condition.op not in SIGNS or [atom.op for atom in condition.term.atoms] != [
            "symbol"
        ]:  # an index is seldom needed
            yield condition


def of_the_facts(branch: Branch) -> Iterator[Statement]:
    """The same of the facts that share an unknown with the goal, and then their alternatives."""
    near = _unknowns(branch.focus.statement) if branch.focus else frozenset()
    open_facts = [each for each in ground(branch) if not _is_settled(branch, each)]
    related = [each for each in open_facts if not near or near & _unknowns(each)]
    related += [branch.focus.statement] if branch.focus else []
    yield from _within(branch, [each for each in related if each.op in SIGNS])
    for each in sorted((*related, *open_facts), key=lambda each: each not in related):
        if each.op == "or" and (each in related or not _is_choice(each)):
            yield from _undecided(branch, sorted(each.parts, key=lambda part: len(part.inside)))


def _within(branch: Branch, statements: list[Statement]) -> Iterator[Statement]:
    inside = frozenset().union(*(each.inside for each in statements))
    for each in branch.known:
        if _is_choice(each) and each.parts[0].term.atoms[0] in inside:
            yield from _undecided(branch, each.parts) if not _is_settled(branch, each) else ()
    for each in statements:
        yield from _undecided(branch, (atom.args[0] for atom in atoms_in(each, "indicator")))


def _unknowns(statement: Statement) -> frozenset[Node]:
    return frozenset(atoms_in(statement, *_UNKNOWNS))


def _is_choice(statement: Statement) -> bool:
    parts = statement.parts if statement.op == "or" else ()
    return bool(parts) and all(part.op == "==" and len(part.term.atoms) == 1 for part in parts)


def _is_settled(branch: Branch, statement: Statement) -> bool:
    return statement.op == "or" and any(part in branch.known for part in statement.parts)


def _undecided(branch: Branch, conditions: Iterable[Statement]) -> Iterator[Statement]:
    for condition in conditions:
        if condition.op in ("and", "or"):
            yield from _undecided(branch, condition.parts)
        elif condition not in branch.known and ~condition not in branch.known:
            yield condition
