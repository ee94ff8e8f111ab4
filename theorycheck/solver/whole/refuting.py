"""Deriving a contradiction from a goal's denial, with the cheap means first."""

from collections.abc import Callable, Iterator, Sequence

from theorycheck.kernel.lemmas import binders, rules
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import FALSE, Statement, at_most
from theorycheck.solver.whole import (
    classes,
    exponentials,
    lifting,
    matrices,
    members,
    sums,
    telescoping,
    vectors,
)
from theorycheck.solver.whole.branch import Branch, Prover
from theorycheck.solver.whole.deriving import atoms_in, by_cases, denied, follows
from theorycheck.solver.whole.saturating import closed, denying, lightly, saturate

Refuter = Callable[[Branch], Fact | None]
_CASES = 3
"""The most conditions that are tried for a split at one place."""


def directly(
    branch: Branch, goal: Statement, effort: int, splits: int, below: Prover | None
) -> Fact | None:
    """`below` proves what is asked of a typical term."""
    twin = denying(branch, goal)
    twin.watch(twin.known)
    found = _refuted(twin, effort, splits, below)
    return found and denied(~goal, found)


def _refuted(branch: Branch, effort: int, splits: int, below: Prover | None) -> Fact | None:
    saturate(branch)
    for fact in branch.facts("any"):
        if not branch.absurd and branch.once("witness", fact.statement):
            return with_witness(branch, fact, lambda b: _refuted(b, effort, splits, below))
    if effort and (choice := _choice(branch)):
        return _in_cases(branch, [choice], lambda b: _refuted(b, effort, splits, below))
    plain = branch.fork()
    if found := _arithmetic(branch, effort):
        return found
    conditions = _conditions(branch)[:_CASES] if splits else []
    if found := _in_cases(branch, conditions, lambda b: _refuted(b, effort, splits - 1, below)):
        return found
    for bound in lifting.term_by_term(plain, below) if below else ():
        saturate(twin := branch.knowing(bound, watch=True))
        if found := closed(twin, 0) or closed(twin, 1):
            return found
    return None


def _arithmetic(branch: Branch, effort: int) -> Fact | None:
    """Each round brings in more laws."""
    for stage, efforts in _rounds(branch, effort):
        saturate(stage)
        for each in (each for each in efforts if each <= effort):
            if found := closed(stage, each):
                return found
    return None


def _rounds(branch: Branch, effort: int) -> Iterator[tuple[Branch, tuple[int, ...]]]:
    """What seldom helps, and would slow the later rounds, is tried on a fork."""
    yield branch, (0,)
    if not effort:
        return
    classes.add_pairs(branch)
    matrices.add_forms(branch)
    vectors.add_entries(branch)
    yield branch, (1,)
    matrices.add_forms(branch)
    members.add_indices(branch, [each.term for each in branch.variables if each.sort.whole])
    sums.add_members(branch, lightly)
    exponentials.add_tangents(branch)
    classes.add_pairs(branch)
    yield branch, (1, 2)
    if branch.facts("all"):
        members.add_ends(aside := branch.fork())
        yield aside, (1,)
    if effort >= 2:
        vectors.add_angles(branch)
        telescoping.add_changes(branch, _plainly)
        lifting.add_sums_of_facts(branch)
        matrices.add_halves(branch)
        yield branch, (1, 2)
        exponentials.add_closer_bounds(branch)
        yield branch, (1, 2, 3)


def _plainly(branch: Branch, goal: Statement) -> Fact | None:
    """For a goal that rewriting alone should settle."""
    return directly(branch, goal, 0, 0, None)


def with_witness(branch: Branch, exists: Fact, refute: Refuter) -> Fact | None:
    _, low, high, _ = exists.statement.args
    index = branch.new_variable()
    case = binders.opened(exists.statement, index.term)
    if not (found := refute(branch.within(index, low, high).supposing(case, watch=True))):
        return None
    if found.supposed.isdisjoint((case, at_most(low, index.term), at_most(index.term, high))):
        return found
    return follows(FALSE, exists, rules.generalise(denied(case, found), index, low, high))


def _choice(branch: Branch) -> Statement | None:
    """The test of the one `if` in the goal. Each of its cases is plainer than the two together."""
    focus = branch.focus.statement if branch.focus and not branch.absurd else FALSE
    tests = [atom.args[0] for atom in atoms_in(focus, "indicator")]
    is_open = len(tests) == 1 and tests[0] in branch.doubts and branch.once("choice", tests[0])
    return tests[0] if is_open else None


def _in_cases(branch: Branch, conditions: Sequence[Statement], refute: Refuter) -> Fact | None:
    for condition in conditions:
        sides = []
        for case in (condition, ~condition):
            twin = branch.supposing(case, watch=True)
            waiting = [atom for atom in twin.doubts.values() if atom and atom not in twin.rewrites]
            twin.doubts.clear()
            twin.agenda.update(waiting)
            for atom in waiting:
                twin.seen.pop(atom, None)
            if not (found := refute(twin)):
                break
            if case not in found.supposed:
                return found
            sides.append(found)
        else:
            return by_cases(FALSE, condition, *sides)
    return None


def _conditions(branch: Branch) -> list[Statement]:
    """What is in doubt, with first what the goal itself waits for."""
    doubts = {c: atom for c, atom in branch.doubts.items() if c.inside.isdisjoint(branch.rewrites)}
    doubts |= {
        f.statement.parts[0]: None
        for f in branch.facts("or")
        if f.statement in branch.watched and f.statement.parts
    }
    in_goal = branch.focus.statement.inside if branch.focus else frozenset()
    ordered = sorted(doubts, key=lambda condition: doubts[condition] not in in_goal)
    return [c for c in ordered if c not in branch.known and ~c not in branch.known]
