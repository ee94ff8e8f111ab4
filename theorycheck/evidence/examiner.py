"""What can be said of the claims whatever the setting: proofs, searches and known errata."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from theorycheck.claims import Claim, Claims, load_claims
from theorycheck.claims.claim import PARAMETERS
from theorycheck.errors import InputError, located
from theorycheck.evidence import cases
from theorycheck.evidence.at_setting import by_arithmetic
from theorycheck.evidence.growth import growth
from theorycheck.evidence.observation import Case
from theorycheck.evidence.premises import Judge
from theorycheck.evidence.proofs import PROOF, Prover
from theorycheck.evidence.results import Counterexample, Growth, Verdict
from theorycheck.evidence.trajectory import run_case
from theorycheck.model import Laboratory, ModelSource, load_model
from theorycheck.theory import Setting, Theory, load_setting
from theorycheck.theory.documents import one_of
from theorycheck.verdict import Basis, Form, Outcome, Premises


@dataclass(frozen=True)
class Examiner:
    """A theory's claims, with the model that they are about, if there is one."""

    claims: Claims
    laboratory: Laboratory

    @classmethod
    def of(cls, theory: Theory, model: ModelSource = None) -> "Examiner":
        known = model is not None or theory.model
        laboratory = load_model(theory, model).laboratory() if known else Laboratory()
        return cls(load_claims(theory), laboratory)

    @cached_property
    def prove(self) -> Prover:
        return Prover(self.claims, self.laboratory)

    @cached_property
    def recorded(self) -> dict[Claim, Counterexample]:
        return dict(cases.recorded(self.claims))

    @cached_property
    def _families(self) -> Mapping[str, Sequence[tuple[float, Case]]]:
        return self.laboratory.families()

    def search(self, claim: Claim, *, budget: int, seed: int) -> Verdict | None:
        from theorycheck.evidence.search import search

        def hunt(target: Claim) -> Verdict | None:
            return search(self.claims, target, self.laboratory, budget=budget, seed=seed)

        # Prefer a counterexample to the claim's own slip over one to a slip that it inherits.
        mended = self.claims.mended(claim) if len(claim.repairs) > 1 else None
        if mended and (own := hunt(mended)) and own.counterexample:
            verdict = self.replay(own.counterexample)
            if verdict.refutes:
                return verdict
        return hunt(claim)

    def attack(self, claim: Claim, *, budget: int, seed: int) -> list[Verdict]:
        """Algebra's verdict and the search's, with no help from saved counterexamples."""
        searched = self.search(claim, budget=budget, seed=seed)
        if searched and not searched.refutes:
            along = tuple(trend for _, trend in self.growth([claim]))
            searched = replace(searched, growth=searched.growth + along)
        found = [self.prove(claim), searched]
        return [verdict for verdict in found if verdict] or [self.once(claim) or untested(claim)]

    def once(self, claim: Claim) -> Verdict | None:
        """The verdict of a stage that needs no setting and generates no cases."""
        for name in claim.tested_on:
            stage = self.laboratory.stages.get(name)
            if stage and not (stage.needs_setting or stage.cases):
                case = Case(name, Setting("", self.claims.theory))
                return cases.try_case(self.claims, claim, stage, case)
        return None

    def replay(self, example: Counterexample) -> Verdict:
        """The claim's verdict on a saved case, computed afresh."""
        printed = self.claims.printed(example.claim)
        claim = printed if example.form is Form.PRINTED else self.claims.repaired(example.claim)
        if claim is None:
            raise InputError(f"The claim '{example.claim}' has no repaired form.")
        with located(f"the counterexample to {claim.name}"):
            setting = load_setting(example.setting, theory=self.claims.theory)
            exact = PARAMETERS in claim.tested_on and not claim.hides_constant
            if exact and example.stage in (PROOF, PARAMETERS):
                verdict = by_arithmetic(claim, Judge(self.claims, setting))
                return replace(verdict, counterexample=example) if verdict.refutes else verdict
            if example.stage == PROOF:
                return self.prove(claim) or untested(claim)
            if not self.laboratory.stages:
                raise InputError("It needs the theory's model. Name it with --model.")
            stage = self.laboratory.stages[one_of(example.stage, self.laboratory.stages)]
            try:
                verdict = cases.try_case(
                    self.claims, claim, stage, Case(example.stage, setting, example.extras)
                )
            except (KeyError, IndexError, TypeError) as error:
                raise InputError(f"Its `extras` do not fit its stage: {error!r}.") from None
        return replace(verdict, basis=Basis.SEARCH, growth=())

    def growth(self, tested: Sequence[Claim]) -> Iterator[tuple[Claim, Growth]]:
        """Each hidden constant along the model's families of ever larger valid settings."""
        stages = self.laboratory.stages
        along_runs = {"run"} | {name for name, stage in stages.items() if stage.late}
        hidden = [c for c in tested if c.hides_constant and along_runs & set(c.tested_on)]
        for along, members in self._families.items() if hidden else ():
            rows = [run_case(self.claims, hidden, stages[case.stage], case) for _, case in members]
            for claim, verdicts in zip(hidden, zip(*rows, strict=True), strict=True):
                constants = [v.constant for v in verdicts if v.constant is not None]
                if len(constants) == len(members) and any(constants):
                    yield claim, growth(along, [size for size, _ in members], constants)


def untested(claim: Claim) -> Verdict:
    return Verdict(
        id=claim.id,
        form=claim.form,
        basis=Basis.TRAJECTORY,
        outcome=Outcome.UNDECIDED,
        premises=Premises.UNDECIDED,
        reason="Nothing could test it: it needs a setting, and a model that measures its names.",
    )
