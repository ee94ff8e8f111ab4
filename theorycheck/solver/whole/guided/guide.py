"""The order of work: the form of the goal, then arithmetic, then sums, and only then cases."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from theorycheck.kernel.lemmas import rules
from theorycheck.kernel.lemmas.binders import for_all, for_some, opened, substitute
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import FALSE, SIGNS, TRUE, Statement, at_most
from theorycheck.kernel.lemmas.terms import ONE, Atom
from theorycheck.solver.whole import tactics, tails
from theorycheck.solver.whole.algebra import combination
from theorycheck.solver.whole.branch import Branch
from theorycheck.solver.whole.deriving import (
    TRIVIAL,
    atoms_in,
    by_cases,
    by_law,
    denied,
    follows,
    solved_for,
)
from theorycheck.solver.whole.elementary import is_reached
from theorycheck.solver.whole.guided import cases
from theorycheck.solver.whole.guided.settling import Names, ground, ground_atoms, is_short, settle
from theorycheck.solver.whole.guided.termwise import by_terms
from theorycheck.solver.whole.refuting import directly, with_witness
from theorycheck.solver.whole.saturating import closed
from theorycheck.solver.whole.sums import counted

_LEVELS = (0, 2, 5)
"""For each effort, how far `tactics` goes where nothing else is left."""


@dataclass(frozen=True)
class Guide:
    names: Names
    effort: int

    def prove(self, branch: Branch, goal: Statement) -> Fact | None:
        if found := TRIVIAL if goal == TRUE else branch.known.get(goal):
            return found
        if goal.op == "and":
            return branch.each(goal, self.prove)
        if (is_short(goal) or goal.op == "or") and (found := branch.shown(goal)):
            return found
        if goal.op == "all":
            (_, low, high, _), index = goal.args, branch.new_variable()
            return branch.for_each(index, low, high, opened(goal, index.term), self.prove)
        if goal.op == "or" and goal.parts:
            main = max(goal.parts, key=lambda part: (part.depth, len(part.inside)))
            others = [~part for part in goal.parts if part != main]
            found = self.prove(branch.knowing(*map(rules.suppose, others)), main)
            return found and follows(goal, reduce(rules.discharge, others, found))
        if any(atom.op == "expect" for atom in atoms_in(goal)) and goal.op == ">=":
            return tails.on_goal(branch, goal, self.prove) or self._by_denial(branch, goal)
        return self._by_denial(branch, goal)

    def _by_denial(self, branch: Branch, goal: Statement) -> Fact | None:
        twin = branch.knowing(denial := rules.suppose(~goal))
        twin.focus = twin.simplified(denial) if goal.op in SIGNS else None
        found = self.refute(twin)
        return found and follows(goal, denied(~goal, found))

    def by_induction(self, branch: Branch, goal: Statement) -> Fact | None:
        (_, low, high, _), index = goal.args, branch.new_variable()
        body = opened(goal, index.term)

        def following(inner: Branch, passes: Statement) -> Fact | None:
            found = self.prove(inner.supposing(body), substitute(body, {index: index.term + 1}))
            return found and follows(passes, rules.discharge(found, body))

        passes = body.implies(substitute(body, {index: index.term + 1}))
        first = self.prove(branch, substitute(body, {index: low}))
        step = first and branch.for_each(index, low, high - 1, passes, following)
        law = rules.law("induction", index, low, high, body)
        return (
            follows(for_all(index, low, high, body), law, first, step) if first and step else None
        )

    def refute(self, branch: Branch) -> Fact | None:
        settle(branch, self.names)
        valued = self._with_values(branch)
        if found := branch.absurd or closed(branch, 0) or closed(valued, 0):
            return found
        if bounded := cases.bounded_maximum(branch):
            return (self._by_larger if bounded.op == "max" else self._where_reached)(
                branch, bounded
            )
        focus = branch.focus
        if focus and focus.statement.op in SIGNS and branch.once("terms", focus.statement):
            rest = branch.fork()
            rest.known.pop(focus.statement, None)
            sums = {atom for atom in focus.statement.term.atoms if atom.op == "sum"}
            if sums and sums <= {*ground_atoms(rest, "sum")}:  # the facts speak of them as they are
                if found := closed(valued, 1):
                    return found
                if condition := next(cases.of_the_goal(branch), None):
                    return self._either(branch, condition)
            if found := by_terms(rest, ~focus.statement, self.prove):
                return follows(FALSE, found, focus)
        if condition := next(cases.of_the_goal(branch), None):
            return self._either(branch, condition)
        if found := closed(valued, 1):
            return found
        if condition := next(cases.of_the_facts(branch), None):
            return self._either(branch, condition)
        for exists in branch.facts("any"):
            if branch.once("witness", exists.statement):
                return with_witness(branch, exists, self.refute)
        return self._by_tactics(branch)

    def _with_values(self, branch: Branch) -> Branch:
        """With each sum replaced whose value is known."""
        twin = branch.fork()
        for atom in ground_atoms(twin, "sum"):
            _, low, high, body = atom.args
            if body == ONE and (ordered := twin.shown(at_most(low, high + 1))):
                law = counted(low, high, ordered)
                twin.rewrite(twin.simplified(law), atom, twin.plain(high - low + 1))
        while not twin.absurd:
            equations = ((f, atoms_in(f.statement, "sum")) for f in twin.facts("=="))
            values = ((f, s[-1], solved_for(f.statement.term, s[-1])) for f, s in equations if s)
            if not (found := next(((f, a, x) for f, a, x in values if x is not None), None)):
                break
            twin.rewrite(*found)
        return twin

    def _by_tactics(self, branch: Branch) -> Fact | None:
        focus = branch.focus or TRIVIAL
        facts = [branch.known[each] for each in ground(branch) if each != focus.statement]
        facts += [fact for atom, (fact, _) in branch.rewrites.items() if atom.op == "dot"]
        alone = branch.alone(*(fact for fact in facts if fact.statement.op in SIGNS))
        alone.variables = branch.variables
        if absurd := closed(alone, 1):  # the goal's own arithmetic passes over unrelated facts
            return absurd
        if self.effort:
            found = tactics.prove(alone, ~focus.statement, _LEVELS[self.effort])
        else:
            found = directly(alone, ~focus.statement, 1, 0, None)
        return found and follows(FALSE, found, focus)

    def _either(
        self,
        branch: Branch,
        condition: Statement,
        then: Callable[[Branch, Fact], None] | None = None,
    ) -> Fact | None:
        sides = []
        for case in map(rules.suppose, (condition, ~condition)):
            twin = branch.knowing(case)
            if then:
                then(twin, case)
            if not (found := self.refute(twin)):
                return None
            if case.statement not in found.supposed:
                return found
            sides.append(found)
        return by_cases(FALSE, condition, *sides)

    def _where_reached(self, branch: Branch, atom: Atom) -> Fact | None:
        """A bound on a maximum over a range is one on the member that attains it."""
        (_, low, high, _), index, focus = atom.args, branch.new_variable(), branch.focus
        body, filled = opened(atom, index.term), branch.shown(at_most(low, high))
        if not (filled and focus):
            return None
        reached = for_some(index, low, high, at_most(atom.term, body))
        exists = by_law(reached, "greatest_member", (index, low, high, body), filled)

        def at_member(inner: Branch) -> Fact | None:
            there = substitute(focus.statement, {atom: body})
            facts = [focus, rules.suppose(opened(reached, index.term))]
            if not (moved := combination(there, facts, 1, branch.search.clock)):
                return None
            inner.add(moved)
            inner.focus = inner.simplified(moved)
            return self.refute(inner)

        return with_witness(branch, exists, at_member) if reached.op == "any" else None

    def _by_larger(self, branch: Branch, atom: Atom) -> Fact | None:
        first, second = atom.args

        def choose(twin: Branch, order: Fact) -> None:
            larger = first if order.statement == at_most(second, first) else second
            twin.rewrite(is_reached(atom, larger, order), atom, larger)

        return self._either(branch, at_most(second, first), choose)
