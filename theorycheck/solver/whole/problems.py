"""What the kernel is asked, and what a proof that it has checked rests on."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from theorycheck.core.display import Block
from theorycheck.core.proofs import LineEntry, ProofEntry, Written, legend, proof_table
from theorycheck.formula.printing import to_latex, to_text
from theorycheck.formula.tree import Comparison, Condition, Expr, Formula, Name, names, substitute
from theorycheck.formula.whole.signature import Signature
from theorycheck.kernel.lemmas import certificates
from theorycheck.kernel.lemmas.abstraction import BareReader
from theorycheck.kernel.lemmas.problem import UNREAD, Problem
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import FALSE, SIGNS, TRUE, Statement
from theorycheck.solver.whole.accounting import GAP
from theorycheck.solver.whole.narrating import Line, narrated
from theorycheck.solver.whole.writing import Words, index_names
from theorycheck.theory import Clause, Setting, Theory

_UNTOLD = Line(None, 0, ("The kernel has checked the steps, but they cannot be put in words.",))


def problem_of(
    setting: Setting, given: Iterable[Clause], signature: Signature | None = None
) -> Problem:
    """`given` join the theory's domains and constraints. An `at_most` bound is never a premise."""
    theory = setting.theory
    whole = signature or theory.signature
    symbols = {name: s for name, s in theory.symbols.items() if name not in setting.values}
    whole = replace(whole, symbols=symbols, definitions={**setting.values, **whole.definitions})
    clauses = (*theory.domain, *theory.constraints, *given)
    return Problem(whole, [(clause.id, clause.condition) for clause in clauses])


def _authored(
    problem: Problem, conditions: Iterable[Condition]
) -> Iterator[tuple[Statement, Condition]]:
    """Those that the kernel reads with their sides as they stand, so that a gap is the same."""
    for condition in conditions:
        with suppress(*UNREAD):
            reader = BareReader(problem, proving=False)
            read = reader.statement(condition)
            if isinstance(condition, Comparison) and read.op in SIGNS:
                left, right = map(reader.of, condition.parts)
                gap = right - left if condition.operator.startswith("<") else left - right
                if read.term != gap:
                    continue
            if read not in (TRUE, FALSE):
                yield read, condition


def written(formula: Formula, spellings: Mapping[str, str]) -> Written:
    return {"text": to_text(formula), "latex": to_latex(formula, spellings)}


@dataclass(frozen=True)
class Proof:
    """A proof of a lemma stated whole, as the kernel replayed it from its certificate."""

    clauses: tuple[str, ...]
    """The assumptions used."""
    background: tuple[str, ...]
    """The domains and constraints used."""
    defaults: tuple[str, ...]
    """The symbols whose unstated values it may rely on."""
    certificate: Mapping[str, Any] = field(repr=False)
    problem: Problem = field(repr=False)
    goal: Condition = field(repr=False)
    fact: Fact = field(repr=False)
    spellings: Mapping[str, str] = field(repr=False)

    @classmethod
    def checked(
        cls, setting: Setting, problem: Problem, goal: Condition, certificate: Mapping[str, Any]
    ) -> "Proof":
        """Raises InvalidProofError unless the certificate proves the goal."""
        fact, theory = certificates.check(problem, goal, certificate), setting.theory
        cited = {step.arguments[1] for step in certificates.in_order(fact) if step.rule == "given"}
        used = [(id, condition) for id, condition in problem.hypotheses if id in cited]
        ids = list(dict.fromkeys(id for id, _ in used))
        background = {clause.id for clause in (*theory.domain, *theory.constraints)}
        mentioned = (name for c in (goal, *(c for _, c in used)) for name in names(c))
        reached = problem.signature.reached(mentioned)
        return cls(
            tuple(id for id in ids if id not in background),
            tuple(id for id in ids if id in background),
            tuple(n for n in setting.values if n in reached and n not in setting.stated),
            certificate,
            problem,
            goal,
            fact,
            theory.spellings,
        )

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        cited = {*self.clauses, *self.background}
        stated = [*(c for id, c in self.problem.hypotheses if id in cited), self.goal]
        indices = index_names(self.problem.signature, *stated[::-1])
        try:
            goal = BareReader(self.problem, proving=False).statement(self.goal)
            authored = dict(_authored(self.problem, stated))
            return tuple(narrated(self.fact, goal, indices, {TRUE: self.goal, **authored}))
        except (*UNREAD, RecursionError):
            return (_UNTOLD,)  # a proof is never lost for want of words

    def entries(
        self, spellings: Mapping[str, str], shown: Mapping[str, Expr] | None = None
    ) -> list[LineEntry]:
        """`shown` has what some of the problem's names stand for."""
        gap = "(gap)" if "gap" in spellings else "gap"
        shown = {**(shown or {}), GAP.name: Name(gap)}

        def words(phrase: Words) -> list[str | Written]:
            pieces = (x if isinstance(x, str) else substitute(x, shown) for x in phrase if x != "")
            return [x if isinstance(x, str) else written(x, spellings) for x in pieces]

        return [
            {"number": x.number, "depth": x.depth, "says": words(x.says), "reason": words(x.why)}
            for x in self.lines
        ]

    def entry(self, spellings: Mapping[str, str]) -> ProofEntry:
        return {
            "kind": "lemma",
            "goal": written(self.goal, spellings),
            "lines": self.entries(spellings),
            "certificate": self.certificate,
        }

    @property
    def ids(self) -> tuple[str, ...]:
        return self.clauses or self.background

    def blocks(self, theory: Theory) -> Iterator[Block]:
        yield from proof_table(lines := self.entries(theory.spellings))
        yield from legend(lines)
        if self.defaults:
            yield f"This relies on the unstated values of {', '.join(self.defaults)}."

    def to_json(self) -> dict[str, Any]:
        return {
            "clauses": list(self.clauses),
            "background": list(self.background),
            "minimal": False,
            "defaults": list(self.defaults),
            "powers": {},
            "summary": "",
            "lines": self.entries(self.spellings),
            "certificate": self.certificate,
        }
