"""What is known at one place in a proof: the hypotheses, what is supposed, and what follows.

Facts are kept in a simplified form. Once an atom is shown to equal a plainer term, that term takes
its place in every fact, so that two facts about one quantity speak of it alike.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

from theorycheck.core.clock import Clock
from theorycheck.kernel.lemmas import numbers, rules
from theorycheck.kernel.lemmas.binders import substitute
from theorycheck.kernel.lemmas.problem import Problem
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import FALSE, SIGNS, TRUE, Statement, at_most
from theorycheck.kernel.lemmas.terms import Atom, Term, variable
from theorycheck.solver.whole.algebra import combination
from theorycheck.solver.whole.deriving import TRIVIAL, atoms_in, conjuncts, denied, follows, solved
from theorycheck.solver.whole.sampling import can_hold

_PASSES = 20
SIDE = 3
"""A side condition is shown from facts that have at most so many more monomials than it has."""


class TimeUpError(Exception):
    """The search for a proof has used its time."""


@dataclass
class Search:
    """What all the branches of one lemma share."""

    problem: Problem
    clock: Clock
    index_names: tuple[str, ...]
    saturate: Callable[["Branch"], None]
    """Gathers what bears on a branch's watched atoms. The describers that it calls need it too."""
    inner_products: Sequence[tuple[Term, Term]] = ()
    """Their two sides as the lemma writes them, which multiplying out has lost."""
    patience: float = 0
    """The seconds that one question of arithmetic may take. A success is quicker than a failure."""
    hurried: int = 0
    """How many questions have been cut short."""
    answers: dict[Hashable, Fact | None] = field(default_factory=dict)
    """The questions that have been asked in full, so that a deeper search need not repeat them."""
    hopeless: dict[Hashable, bool] = field(default_factory=dict)

    def arithmetic(self, goal: Statement, facts: list[Fact], effort: int) -> Fact | None:
        if not effort:
            return combination(goal, facts, 0, self.clock)
        question = (goal, frozenset((fact.statement, fact.supposed) for fact in facts))
        if question not in self.hopeless:
            denial = None if goal == FALSE else ~goal
            self.hopeless[question] = can_hold(denial, [fact.statement for fact in facts])
        if self.hopeless[question]:
            return None
        key = (question, effort)
        if key not in self.answers and self.answers.get((key, self.patience), True):
            clock = self.clock.within(self.patience * effort**2)
            found = combination(goal, facts, effort, clock, least=effort)
            if not (found or self.clock.running):
                raise TimeUpError
            self.answers[key if found or clock.running else (key, self.patience)] = found
        self.hurried += key not in self.answers
        return self.answers.get(key)


Prover = Callable[["Branch", Statement], Fact | None]


class Branch:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.path: frozenset[Hashable] = frozenset()
        """What was added from outside. All else here follows from it."""
        self.known: dict[Statement, Fact] = {}
        self.absurd: Fact | None = None
        self.focus: Fact | None = None
        """The denial of the goal, as it now stands."""
        self.variables: tuple[Atom, ...] = ()
        self.rewrites: dict[Atom, tuple[Fact, Term]] = {}
        self.watched: set[Statement] = set()
        """The facts whose atoms are worth describing."""
        self.agenda: set[Atom] = set()
        self.seen: dict[Atom, None] = {}
        self.done: set[tuple[Any, ...]] = set()
        self.doubts: dict[Statement, Atom | None] = {}
        """Conditions that could not be settled, each with the atom that waits for it."""
        self._unshown: dict[tuple[Statement, int], int] = {}

    def fork(self) -> "Branch":
        twin = copy(self)
        vars(twin).update({k: copy(v) for k, v in vars(self).items() if isinstance(v, dict | set)})
        twin.agenda = set()
        return twin

    def knowing(self, *facts: Fact, watch: bool = False) -> "Branch":
        twin = self.fork()
        twin.path |= {(fact.statement, fact.supposed) for fact in facts}
        for fact in facts:
            twin.add(fact, watch=watch)
        return twin

    def supposing(self, statement: Statement, *, watch: bool = False) -> "Branch":
        return self.knowing(rules.suppose(statement), watch=watch)

    def new_variable(self, *, whole: bool = True) -> Atom:
        used = {atom.args[0] for atom in self.variables}
        names = self.search.index_names if whole else ()
        spare = (f"ξ{k or ''}" for k in count())
        return variable(next(n for n in chain(names, spare) if n not in used), whole=whole)

    def within(self, index: Atom, low: Term, high: Term) -> "Branch":
        ends = (rules.suppose(at_most(*pair)) for pair in ((low, index.term), (index.term, high)))
        twin = self.knowing(*ends)
        twin.variables += (index,)
        return twin

    def for_each(
        self, index: Atom, low: Term, high: Term, body: Statement, prove: Prover
    ) -> Fact | None:
        """That the body is true at every index of the range. The index is a new variable."""
        fact = prove(self.within(index, low, high), body)
        return fact and rules.generalise(fact, index, low, high)

    def facts(self, *ops: str) -> list[Fact]:
        return [fact for statement, fact in self.known.items() if statement.op in ops]

    def in_use(self, op: str) -> list[Atom]:
        """The atoms of one kind that have been met, and not rewritten."""
        found = sorted({atom for atom in (*self.seen, *self.agenda) if atom.op == op})
        return [atom for atom in found if atom.inside.isdisjoint(self.rewrites)]

    def alone(self, *facts: Fact) -> "Branch":
        """A branch that knows only these, for a step whose premises are known beforehand."""
        return Branch(self.search).knowing(*facts)

    def add(self, fact: Fact, *, watch: bool = True) -> None:
        for part in conjuncts(self.simplified(fact)):
            statement = part.statement
            if statement == FALSE or ~statement in self.known:
                self.absurd = follows(FALSE, part, self.known.get(~statement, TRIVIAL))
            self.known.setdefault(statement, part)
            if watch:
                self.watch([statement])

    def watch(self, statements: Iterable[Statement]) -> None:
        for statement in list(statements):
            self.watched.add(statement)
            self.agenda.update(atom for atom in atoms_in(statement) if atom not in self.seen)

    def describe(self, term: Term) -> None:
        """Gather what bears on the atoms of a term, and on those of its plainer form."""
        for _ in range(_PASSES):
            self.agenda.update(atom for atom in atoms_in(term) if atom not in self.seen)
            self.search.saturate(self)
            if term == (term := self.plain(term)):
                return

    def simplified(self, fact: Fact) -> Fact:
        for _ in range(_PASSES):
            if fact.statement.inside.isdisjoint(self.rewrites):
                break
            for atom, (equation, value) in self.rewrites.items():
                if atom in fact.statement.inside:
                    fact = rules.rewrite(fact, equation, atom, value)
        return fact

    def plain(self, term: Term) -> Term:
        """A term as the facts here would write it."""
        for _ in range(_PASSES):
            if term.inside.isdisjoint(self.rewrites):
                break
            for atom, (_, value) in self.rewrites.items():
                term = substitute(term, {atom: value})
        return term

    def restated(self, goal: Statement, prove: Prover, keep: str = "") -> Fact | None:
        """Prove it as the facts here would write it, but with the atoms of one kind unchanged."""
        writer = self.fork()
        writer.rewrites = {atom: how for atom, how in self.rewrites.items() if atom.op != keep}
        denial = writer.simplified(rules.suppose(~goal))
        if not (found := prove(self, ~denial.statement)) or found.statement == goal:
            return found
        return denied(~goal, follows(FALSE, denial, found))

    def each(self, goal: Statement, prove: Prover) -> Fact | None:
        """A conjunction part by part, the simplest first, as the others may need it."""
        branch, facts = self, []
        parts = goal.parts if goal.op == "and" else [goal]
        for part in sorted(parts, key=lambda part: (len(part.inside), part)):
            if not (found := prove(branch, part)):
                return None
            facts.append(found)
            branch = branch.knowing(found)
        return follows(goal, *facts)

    def rewrite(self, equation: Fact, atom: Atom, value: Term) -> None:
        self.rewrites[atom] = solved(equation, atom, value), value
        self.focus = self.focus and self.simplified(self.focus)
        stale = [self.known.pop(each) for each in list(self.known) if atom in each.inside]
        for fact in stale:
            self.add(fact, watch=fact.statement in self.watched)

    def shown(self, statement: Statement, effort: int = 0) -> Fact | None:
        """A proof from the facts as they stand, with no new law or instance."""
        if not self.search.clock.running:
            raise TimeUpError
        if found := TRIVIAL if statement == TRUE else self.known.get(statement):
            return found
        if self.absurd:
            return follows(statement, self.absurd)
        if self._unshown.get((statement, effort)) == len(self.known) or ~statement in self.known:
            return None
        if not (found := self._shown(statement, effort)):
            self._unshown[statement, effort] = len(self.known)
        return found

    def _shown(self, statement: Statement, effort: int) -> Fact | None:
        if not statement.inside.isdisjoint(self.rewrites):
            denial = self.simplified(rules.suppose(~statement))
            found = (
                self.shown(~denial.statement, effort) if denial.statement != ~statement else None
            )
            return denied(~statement, follows(FALSE, denial, found)) if found else None
        closed = statement.op in (">", ">=") and all(map(numbers.is_closed, statement.term.atoms))
        if closed and numbers.is_positive(statement.term):
            return combination(statement, [rules.evaluate(statement.term)], 0, self.search.clock)
        if statement.op in SIGNS:
            facts, ask = self.facts(*SIGNS), self.search.arithmetic
            longest = SIDE + len(statement.term)
            facts = [fact for fact in facts if len(fact.statement.term) <= longest]
            return next(filter(None, (ask(statement, facts, e) for e in range(effort + 1))), None)
        if statement.op == "or":
            found = next(filter(None, (self.shown(p, effort) for p in statement.parts)), None)
            return found and follows(statement, found)
        if statement.op != "and":
            return None
        parts = []
        for part in statement.parts:
            if not (found := self.shown(part, effort)):
                return None
            parts.append(found)
        return follows(statement, *parts)

    def decided(self, condition: Statement, atom: Atom | None, effort: int = 0) -> Fact | None:
        """The condition or its denial. If neither is shown, it is a case to consider."""
        if not (found := self.shown(condition, effort) or self.shown(~condition, effort)):
            self.doubts.setdefault(condition, atom)
        return found

    def once(self, *key: Hashable) -> bool:
        """True the first time only."""
        new = key not in self.done
        self.done.add(key)
        return new
