"""The verdict of algebra on a claim: by the solver, by sympy, or from the claims before it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from theorycheck import solver
from theorycheck.claims import Claim, Claims
from theorycheck.claims.claim import PARAMETERS
from theorycheck.evidence.derivation import derive
from theorycheck.evidence.identities import prove_identity
from theorycheck.evidence.premises import Judge
from theorycheck.evidence.results import Counterexample, Verdict
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import names, number, substitute
from theorycheck.model import Laboratory
from theorycheck.solver.proving import Part
from theorycheck.theory import Setting
from theorycheck.verdict import Basis, Outcome, Premises

PROOF = "proof"
"""The stage of a counterexample that algebra found."""


class Prover:
    def __init__(self, claims: Claims, laboratory: Laboratory, *, thorough: bool = True) -> None:
        self.claims, self.laboratory, self.thorough = claims, laboratory, thorough
        self._blank = Setting("", claims.theory)
        self._known: dict[Claim, Verdict | None] = {}

    def __call__(self, claim: Claim) -> Verdict | None:
        """None if algebra has nothing to say of this kind of claim."""
        if claim not in self._known:
            self._known[claim] = self._prove(claim)
        return self._known[claim]

    def without_z3(self) -> "Prover":
        """A quicker prover, which keeps the verdicts that this one has reached."""
        other = Prover(self.claims, self.laboratory, thorough=False)
        other._known = dict(self._known)
        return other

    def proves(self, claim: Claim) -> bool:
        return (verdict := self(claim)) is not None and verdict.outcome is Outcome.HOLDS

    def _prove(self, claim: Claim) -> Verdict | None:
        if claim.undecidable:
            return replace(
                self._verdict(claim, Outcome.UNDECIDED, claim.undecidable),
                premises=Premises.UNDECIDED,
            )
        if claim.grow:
            return self._by_scaling(claim)
        if PARAMETERS in claim.tested_on:
            return self._by_solver(claim)
        if claim.implies:
            return self._by_consequence(claim)
        for stage in claim.tested_on:
            if derived := self.laboratory.symbolic.get(stage):
                return self._verdict(claim, *prove_identity(self.claims, claim, derived()))
        return None if claim.proof is None else self._by_derivation(claim)

    def _verdict(self, claim: Claim, outcome: Outcome, reason: str, values: Any = None) -> Verdict:
        example = Counterexample(
            self.claims.theory.reference, claim.id, claim.form, PROOF, values or {}
        )
        return Verdict(
            id=claim.id,
            form=claim.form,
            basis=Basis.PROOF,
            outcome=outcome,
            premises=Premises.MET,
            reason=reason,
            counterexample=example if outcome is Outcome.FAILS else None,
        )

    def _by_scaling(self, claim: Claim) -> Verdict:
        result = solver.scaling(self._blank.with_values(claim.rates), grow=claim.grow)
        failing = [clause for clause in result.clauses if clause.outcome is Outcome.FAILS]
        reasons = [f"{rate.clause.id}: {rate.note}" for rate in failing] or [result.reason]
        reason = " ".join(reasons) or f"Every clause holds as {claim.grow} grows, up to constants."
        return self._verdict(claim, result.outcome, reason)

    def _by_solver(self, claim: Claim) -> Verdict:
        clauses = [clause.id for clause in self.claims.theory.assumptions]
        using = [id for id in claim.premises if id in clauses]
        goals = [claim.expand(part.condition) for part in claim.parts]
        result = solver.prove(goals, self._blank, using=using)
        if result.outcome is not Outcome.FAILS:
            constant = (
                f" The constant {to_text(result.constant)} suffices." if result.constant else ""
            )
            defaults = (
                f" It takes {', '.join(result.defaults)} at the default." if result.defaults else ""
            )
            return self._verdict(claim, result.outcome, result.reason + constant + defaults)
        # A counterexample that meets every assumption is the more telling one.
        fully = result if len(using) == len(clauses) else solver.prove(goals, self._blank)
        inside = fully.outcome is Outcome.FAILS
        return self._refutation(claim, fully if inside else result, "", inside)

    def _by_consequence(self, claim: Claim) -> Verdict | None:
        """A consequence that is false refutes the claim. One that is true shows nothing."""
        result = solver.prove([claim.expand(c) for c in claim.implies], self._blank)
        if result.outcome is not Outcome.FAILS:
            return None
        return self._refutation(claim, result, "It implies a bound on the parameters, and ", True)

    def _refutation(
        self, claim: Claim, result: solver.Implication, lead: str, inside: bool
    ) -> Verdict:
        part = next(part for part in result.parts if part.outcome is Outcome.FAILS)
        if others := self._not_shown(claim, part):
            reason = f"The solver's counterexample is not shown to meet {', '.join(others)}."
            return self._verdict(claim, Outcome.UNDECIDED, reason)
        family = ", ".join(f"{name} = {rate}" for name, rate in (result.unbounded or {}).items())
        reason = (
            f"{lead}{to_text(part.goal)} is false. {result.reason} {family and f'It is {family}.'}"
        )
        verdict = self._verdict(claim, Outcome.FAILS, reason.strip(), result.counterexample)
        return replace(verdict, inside_assumptions=inside)

    def _not_shown(self, claim: Claim, part: Part) -> list[str]:
        """The premises, beyond the clauses that the solver imposed, which its answer may miss."""
        point = part.counterexample
        if part.family:
            free = {n for rate in part.family.values() for n in names(rate)}
            far = dict.fromkeys(free - set(self.claims.theory.symbols), number(10**6))
            point = self._blank.with_values({n: substitute(v, far) for n, v in part.family.items()})
        judge = Judge(self.claims, point or self._blank)
        # Whoever states a consequence answers for the premises about a run, which it has lost.
        allowed = (Outcome.HOLDS, Outcome.UNDECIDED) if claim.implies else (Outcome.HOLDS,)
        others = (id for id in claim.premises if not self.claims.theory.clauses_named(id))
        return [id for id in others if judge.outcome(id) not in allowed]

    def _lemmas(self, claim: Claim) -> Iterator[Claim]:
        """For each claim that this one uses, a proved form that needs no further premise."""
        for id in claim.uses:
            for lemma in filter(None, (self.claims.repaired(id), self.claims.printed(id))):
                applies = set(lemma.premises) <= set(claim.premises) and not lemma.when
                if applies and self.proves(lemma):
                    yield lemma
                    break

    def _by_derivation(self, claim: Claim) -> Verdict:
        if mended := self.claims.mended(claim):
            return self._verdict(claim, Outcome.UNDECIDED, self._diagnosis(mended))
        lemmas = list(self._lemmas(claim))
        result = derive(self.claims, claim, lemmas, thorough=self.thorough)
        if result.outcome is not Outcome.HOLDS:
            return self._verdict(claim, Outcome.UNDECIDED, f"Not proved: {result.reason}.")
        sources = [lemma.name for lemma in lemmas]
        sources += [f"the facts {', '.join(claim.proof)}"] if claim.proof else []
        reason = f"Derived for all parameters from {' and '.join(sources) or 'its premises'}"
        return self._verdict(claim, Outcome.HOLDS, f"{reason}, {result.reason}.")

    def _diagnosis(self, mended: Claim) -> str:
        """Tell a slip in this step from one that it only carries along."""
        repaired = self.claims.best(mended.id)
        compared = ("parts", "definitions", "premises")
        same = all(getattr(mended, key) == getattr(repaired, key) for key in compared)
        if not (same and self.proves(repaired)):
            result = derive(self.claims, mended, list(self._lemmas(mended)), thorough=self.thorough)
            if result.outcome is not Outcome.HOLDS:
                return f"Not proved, even with what it uses repaired: {result.reason}."
        return "Not proved, but this step is sound: it follows once what it uses is repaired."
