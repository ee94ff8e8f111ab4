"""The verdict of algebra on a claim: by the solver, by sympy, or from the claims before it.

A proof carries the certificates that the kernel has checked. Whatever has none, it lists among
what it `trusts`, and passes that on to the proofs that use it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from theorycheck.core.cache import remembered
from theorycheck.core.proofs import ClaimProof, ProofEntry, Written
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Outcome, Premises
from theorycheck.solver.lemmas import whole
from theorycheck.solver.lemmas.derivation import Derivation, conflict, derive
from theorycheck.solver.lemmas.parameters import (
    algebraic,
    at_no_setting,
    by_scaling,
    by_solver,
    conflicted,
)
from theorycheck.solver.scripts import keeping
from theorycheck.solver.scripts.library import Library, library_of
from theorycheck.solver.scripts.telling import lines
from theorycheck.theory.claims import Claim, Claims, Part, trust
from theorycheck.theory.claims.claim import PARAMETERS
from theorycheck.theory.claims.lemmas import is_lemma
from theorycheck.theory.digests import digests_of
from theorycheck.theory.evaluating.observation import Expansions

_SECONDS = {True: 4, False: 0.5}
"""The processor time for the kernel's search, if it is to be thorough and if not."""
_FOR_A_DRAFT = 1


class Prover:
    def __init__(self, claims: Claims, symbolic: Expansions, *, thorough: bool = True) -> None:
        self.claims, self.symbolic, self.thorough = claims, symbolic, thorough
        self._known: dict[Claim, Verdict | None] = {}

    def __call__(self, claim: Claim) -> Verdict | None:
        """None if algebra has nothing to say of this kind of claim."""
        pending = [claim]  # lemmas first, since a long chain would overflow Python's own stack
        while claim not in self._known:
            lemmas = self._lemmas(pending[-1])
            if lemma := next((lemma for lemma in lemmas if lemma not in self._known), None):
                pending.append(lemma)
            else:
                ready = pending.pop()
                self._known[ready] = self._recalled(ready)
        return self._known[claim]

    def inputs(self, claim: Claim) -> object:
        """All that its verdict depends on, beyond what the whole theory shares."""
        return digests_of(self.claims).proof(claim), keeping.digest(self.claims)

    def _recalled(self, claim: Claim) -> Verdict | None:
        if not self.thorough:  # it may lean on what a thorough one has found
            return self._prove(claim)
        return remembered(lambda: ("proof", self.inputs(claim)), lambda: self._prove(claim))

    def _lemmas(self, claim: Claim) -> Iterator[Claim]:
        """Those whose verdicts its own is likely to ask for."""
        for id in claim.uses if claim.confirmed else ():
            yield from self._applicable(id, claim)[:1] if claim.proof is not None else ()
            yield from self._usable(id, claim) if claim.whole else ()
        for lemma in filter(None, map(self.claims.assumed_claim, claim.assumes)):
            if set(lemma.premises) <= set(claim.premises) and not lemma.probability:
                yield lemma

    def without_z3(self) -> "Prover":
        """A quicker prover, which keeps the verdicts that this one has reached."""
        other = Prover(self.claims, self.symbolic, thorough=False)
        other._known = dict(self._known)
        return other

    def proves(self, claim: Claim) -> bool:
        """Whether it follows, given what its verdict trusts."""
        return (verdict := self(claim)) is not None and verdict.proves

    def _prove(self, claim: Claim) -> Verdict | None:
        if claim.undecidable:
            verdict = algebraic(claim, Outcome.UNDECIDED, claim.undecidable)
            return replace(verdict, premises=Premises.UNDECIDED)
        if self._library.covers(claim):
            verdict = self._by_script(claim)
            other = None if verdict.proves else self._unaided(claim)
            return other if other and (other.proves or other.breaks) else verdict
        return self._unaided(claim)

    def _unaided(self, claim: Claim) -> Verdict | None:
        if not claim.confirmed and is_lemma(self.claims, claim):
            found = self._by_kernel(replace(claim, uses=()))  # whether it holds outright
            return found and replace(found, reason=" ".join((found.reason, *claim.doubts)))
        if claim.whole:
            return self._by_kernel(claim)
        if claim.grow:
            return by_scaling(self.claims, claim)
        symbolic = [stage for stage in claim.tested_on if stage in self.symbolic]
        measured = claim.needs_run(self.claims.measurements)
        if PARAMETERS in claim.tested_on or (symbolic and not measured):
            verdict = self._by_solver(claim)
            is_open = not (verdict.certified or verdict.doubted or verdict.outcome is Outcome.FAILS)
            return (is_open and self.thorough and self._by_kernel(claim)) or verdict
        consequence = self._by_consequence(claim) if claim.implies else None
        if consequence and (consequence.breaks or not (symbolic or claim.proof is not None)):
            return consequence
        if symbolic:
            return self._by_expansion(claim, symbolic[0])
        return None if claim.proof is None else self._by_derivation(claim)

    @property
    def _library(self) -> Library:
        return library_of(self.claims)

    def _by_script(self, claim: Claim) -> Verdict:
        library, script = self._library, self._library.scripts[claim.id]
        if claim.id in self.claims.granted:
            found = library.of_id(claim.id)
        else:
            found = library.of_claim(claim, None if self.thorough else _SECONDS[False])
        if found.fault:
            return algebraic(claim, Outcome.UNDECIDED, f"Not proved: {found.fault}.")
        if self.thorough and (clash := conflict(self.claims, claim)):
            return conflicted(claim, clash)
        sources = ["the definitions", *(lemma.name for lemma in found.claims)]
        reason = f"Proved for all sizes from {', '.join(sources)}."
        verdict = algebraic(claim, Outcome.HOLDS, reason, self._trusted(found.claims, claim))
        goal: Written = {"text": claim.id, "latex": ""}
        part: ProofEntry = {
            "kind": "script",
            "goal": goal,
            "lines": lines(script),
            "certificate": {},
        }
        proof: ClaimProof = {"lemmas": [lemma.name for lemma in found.claims], "parts": [part]}
        return replace(verdict, certified=True, proof=proof)

    def _by_solver(self, claim: Claim) -> Verdict:
        verdict = remembered(
            lambda: ("solved", digests_of(self.claims).statement(claim)),
            lambda: by_solver(self.claims, claim),
        )
        assumed = [lemma for id in verdict.trusts if (lemma := self.claims.assumed_claim(id))]
        others = [name for name in verdict.trusts if not self.claims.assumed_claim(name)]
        trusts = (*self._trusted(assumed, claim), *others)
        return replace(verdict, trusts=tuple(dict.fromkeys(trusts)))

    def _by_kernel(self, claim: Claim) -> Verdict | None:
        claims = self.claims
        if not is_lemma(claims, claim) or claim.hides_constant:
            return None
        forms = (form for id in claim.uses for form in self._usable(id, claim))
        sound = list(filter(self.proves, forms))
        seconds = _SECONDS[self.thorough] if claim.confirmed else _FOR_A_DRAFT
        proofs, clash = whole.proofs_of(claims, claim, sound, seconds)
        if not proofs:
            return None
        if clash:
            return conflicted(claim, ", ".join(clash.ids))
        cited = list(dict.fromkeys(id for proof in proofs for id in proof.clauses))
        lemmas = [lemma for lemma in sound if whole.label(lemma) in cited]
        assumed = whole.assumed(claims, claim, cited)
        defaults = (trust.default(name) for proof in proofs for name in proof.defaults)
        trusts = (*self._trusted([*lemmas, *assumed], claim), *defaults)
        sources = [id.removesuffix("#claim") for id in cited]
        reason = f"It follows from {', '.join(sources) or 'the declarations of its symbols'}."
        parts = [proof.entry(claims.spellings) for proof in proofs]
        verdict = algebraic(claim, Outcome.HOLDS, reason, trusts)
        return replace(
            verdict, certified=True, proof={"lemmas": [x.name for x in lemmas], "parts": parts}
        )

    def _usable(self, id: str, claim: Claim) -> Iterator[Claim]:
        return (
            lemma for lemma in self.claims.both(id) if whole.is_usable(self.claims, lemma, claim)
        )

    def _by_expansion(self, claim: Claim, stage: str) -> Verdict:
        from theorycheck.solver.lemmas.identities import prove_identity

        outcome, reason = prove_identity(self.claims, claim, self.symbolic[stage]())
        if outcome is not Outcome.FAILS:
            return algebraic(claim, outcome, reason, [trust.SIZES] * (outcome is Outcome.HOLDS))
        return at_no_setting(self.claims, claim, reason)

    def _by_consequence(self, claim: Claim) -> Verdict | None:
        """A false consequence refutes the claim, once it is shown to be a consequence."""
        parts = tuple(Part("", condition) for condition in claim.implies)
        consequence = replace(claim, parts=parts, when=(), proof_steps=())
        found = by_solver(self.claims, consequence)
        if found.outcome is not Outcome.FAILS:
            return None
        # A guard or a scope may hold no point, and a probability allows exceptions.
        everywhere = not (claim.when or claim.probability or any(p.scope for p in claim.parts))
        shown = derive(self.claims, consequence, [claim], thorough=self.thorough)
        if not everywhere or shown.outcome is not Outcome.HOLDS or shown.assumed:
            reason = (
                f"What it is said to imply is false. {found.reason} That refutes nothing, since "
                "the implication is not shown."
            )
            return algebraic(claim, Outcome.UNDECIDED, reason)
        if clash := conflict(self.claims, consequence):
            return conflicted(claim, clash)
        reason = f"It implies a statement about the symbols that is false. {found.reason}"
        return replace(found, reason=reason, trusts=shown.trusts)

    def _by_derivation(self, claim: Claim) -> Verdict:
        if partly_repaired := self.claims.with_inherited_repairs(claim):
            return algebraic(claim, Outcome.UNDECIDED, self._diagnosis(partly_repaired))
        lemmas, result = self.derivation(claim)
        if result.outcome is not Outcome.HOLDS:
            complete = len(lemmas) == len(claim.uses)
            unjustified = result.conclusive and complete
            lead = "It does not follow" if unjustified else "Not proved"
            verdict = algebraic(claim, Outcome.UNDECIDED, f"{lead}: {result.reason}.")
            return replace(verdict, unjustified=unjustified)
        if self.thorough and (clash := conflict(self.claims, claim, lemmas)):
            return conflicted(claim, clash)
        assumed = [self.claims.printed(id) for id in result.assumed]
        # A claim with a probability names an event, and to assume it is to state a hypothesis.
        taken = [*lemmas, *(lemma for lemma in assumed if not lemma.probability)]
        parts = [step.entry(self.claims) for step in result.steps] if self.thorough else [None]
        checked = (trust.ELIMINATION, trust.Z3) if all(parts) else ()
        own = [n for n in result.trusts if n not in checked and not self._library.settles(n, claim)]
        trusts = [*self._trusted(taken, claim), *own]
        sources = [lemma.name for lemma in taken]
        sources += [f"the facts {', '.join(claim.proof)}"] if claim.proof else []
        defaults = [name for name in self.claims.theory.symbols if trust.default(name) in trusts]
        reach = (
            f"only with {', '.join(defaults)} at the default," if defaults else "for all parameters"
        )
        reason = f"Derived {reach} from {', '.join(sources) or 'its premises'}."
        verdict = algebraic(claim, Outcome.HOLDS, reason, trusts)
        if not checked:
            return verdict
        proof: ClaimProof = {"lemmas": [x.name for x in lemmas], "parts": [*filter(None, parts)]}
        return replace(verdict, certified=True, proof=proof)

    def _trusted(self, lemmas: Iterable[Claim], claim: Claim) -> Iterator[str]:
        """What it inherits from the lemmas proved under its premises, and the others' names."""
        for lemma in lemmas:
            verdict = self(lemma) if whole.carries_over(self.claims, lemma, claim) else None
            yield from verdict.trusts if verdict and verdict.proves else [lemma.name]

    def derivation(self, claim: Claim) -> tuple[list[Claim], Derivation]:
        """The lemmas that give the claim, with as few unproved ones as will do, and the result.

        Of each claim that it uses, the repaired form is tried before the printed one.
        """
        choices = [forms for id in claim.uses if (forms := self._applicable(id, claim))]
        proved = [next(filter(self.proves, forms), None) for forms in choices]
        best = [lemma or forms[0] for lemma, forms in zip(proved, choices, strict=True)]
        result = derive(self.claims, claim, best, thorough=self.thorough)
        printed = [forms[-1] for forms in choices]
        if result.outcome is not Outcome.HOLDS and printed != best:
            as_printed = derive(self.claims, claim, printed, thorough=False)
            if as_printed.outcome is Outcome.HOLDS:
                best, result = printed, as_printed
        if result.outcome is Outcome.HOLDS:
            for doubtful in [lemma for lemma in best if not self.proves(lemma)]:
                fewer = [lemma for lemma in best if lemma is not doubtful]
                without = derive(self.claims, claim, fewer, thorough=trust.Z3 in result.trusts)
                if without.outcome is Outcome.HOLDS:
                    best, result = fewer, without
        return best, result

    def _applicable(self, id: str, claim: Claim) -> Sequence[Claim]:
        return [lemma for lemma in self.claims.both(id) if applies(lemma, claim)]

    def _diagnosis(self, partly_repaired: Claim) -> str:
        """Tell a slip in this step from one that it only carries along."""
        repaired = self.claims.best(partly_repaired.id)
        compared = ("parts", "definitions", "premises")
        same = all(getattr(partly_repaired, key) == getattr(repaired, key) for key in compared)
        if not (same and self.proves(repaired)):
            _, result = self.derivation(partly_repaired)
            if result.outcome is not Outcome.HOLDS:
                return f"Not proved, even with what it uses repaired: {result.reason}."
        return "Not proved, but this step is sound: it follows once what it uses is repaired."


def applies(lemma: Claim, claim: Claim) -> bool:
    """Whether the lemma is asserted wherever the claim is, with no further premise."""
    goals = (*claim.proof_steps, *(part.condition for part in claim.parts))
    sums = any(claim.expand(goal).aggregates for goal in goals)
    at_the_limit = claim.eventually and not sums
    restricted = lemma.when or lemma.probability or (lemma.eventually and not at_the_limit)
    return bool(lemma.parts) and set(lemma.premises) <= set(claim.premises) and not restricted
