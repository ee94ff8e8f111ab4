"""The proof of one step whose premises have been chosen for it.

The search in `tactics` has to find what bears on a goal. Here all that is given does, so the work
is in the indices: taking instances, splitting into kinds of member, and passing under sums.
"""

from contextlib import suppress

from threadpoolctl import threadpool_limits

from theorycheck.core.clock import Clock
from theorycheck.core.errors import LimitError
from theorycheck.formula.tree import Condition, Name
from theorycheck.kernel.lemmas import rules
from theorycheck.kernel.lemmas.problem import UNREAD, Problem
from theorycheck.kernel.lemmas.reading import Reader
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.terms import number
from theorycheck.solver.whole.branch import Branch, Search, TimeUpError
from theorycheck.solver.whole.guided.guide import Guide
from theorycheck.solver.whole.guided.settling import Names
from theorycheck.solver.whole.saturating import saturate
from theorycheck.theory.construction import Construction

_ROUNDS = ((0, 0.15), (1, 0.5), (2, 2.0))
"""How hard arithmetic is tried, and the seconds for one question of it."""


def search(
    problem: Problem, goal: Condition, construction: Construction, clock: Clock, *, inductive: bool
) -> Fact | None:
    with suppress(TimeUpError, LimitError, *UNREAD), threadpool_limits(1):
        claim, shared = problem.claim(goal), Search(problem, clock, (), saturate)
        start = Branch(shared).knowing(*(rules.given(problem, id) for id in problem.given))
        read = Reader(problem, proving=False).of
        loops = (
            construction.loop(n) for n in construction.indices if n in problem.signature.symbols
        )
        free = [((read(loop.low), read(loop.high)), read(Name(loop.index))) for loop in loops]
        for name, index in construction.indices.items():
            loop = construction.loop(name)
            listed = index.values if name not in problem.signature.symbols else ()
            free += [((read(loop.low), read(loop.high)), number(value)) for value in listed]
        names = Names(construction.ranks, construction.axes, construction.time, free)
        for effort, shared.patience in _ROUNDS:
            guide = Guide(names, effort)
            prove = guide.by_induction if inductive and claim.op == "all" else guide.prove
            if found := prove(start, claim):
                return found
    return None
