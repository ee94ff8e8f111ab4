"""`mutate`: can each check fail?

Every explicit claim is changed in small ways. A mutant is `caught` if a case refutes it. Many
changes only weaken a bound, so an uncaught one is `true` if algebra proves it or derives it from
the original, and otherwise it `survives`. No mutant may be both caught and proved.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from theorycheck.claims import Claim
from theorycheck.display import Block, Displayable, Heading, Table
from theorycheck.errors import InputError, LimitError
from theorycheck.evidence import mutants
from theorycheck.evidence.derivation import derive
from theorycheck.evidence.examiner import Examiner
from theorycheck.evidence.observation import Case
from theorycheck.evidence.results import Verdict
from theorycheck.evidence.search import generated_cases
from theorycheck.evidence.trajectory import run_case
from theorycheck.evidence.workers import each_claim
from theorycheck.formula.printing import to_text
from theorycheck.model import ModelSource
from theorycheck.progress import Progress, silent
from theorycheck.theory import Theory, catalog, load_theory
from theorycheck.verdict import Outcome, Premises


@dataclass(frozen=True)
class Mutant:
    claim: str
    kind: str
    """`sign`, `term`, `exponent` or `tighter`."""
    formula: str
    fate: str
    """`caught`, `true`, `survives`, or `unsound` if it was both refuted and proved."""
    loses_proof: bool
    """The original is proved and this is not, so the test suite would notice the change."""


@dataclass(frozen=True)
class Mutation(Displayable):
    mutants: tuple[Mutant, ...]

    def count(self, fate: str) -> int:
        return sum(mutant.fate == fate for mutant in self.mutants)

    @property
    def score(self) -> float | None:
        """The share caught, of the mutants that are not known to be true."""
        suspects = len(self.mutants) - self.count("true")
        return self.count("caught") / suspects if suspects else None

    def blocks(self) -> Iterator[Block]:
        score = "no score" if self.score is None else f"score {self.score:.1%}"
        fates = Counter(mutant.fate for mutant in self.mutants)
        yield Heading(f"{len(self.mutants)} mutants, {score}")
        yield ", ".join(
            f"{fates[fate]} {fate}" for fate in ("caught", "true", "survives", "unsound")
        )
        if left := [m for m in self.mutants if m.fate in ("survives", "unsound")]:
            rows = [(m.claim, m.fate, "lost" if m.loses_proof else "", m.formula) for m in left]
            yield Table(("claim", "fate", "proof", "mutant"), rows)
            yield "A survivor held in every case tried. It may be true, with no proof found."

    def to_json(self) -> dict[str, Any]:
        return {"schema": 1, "score": self.score, "mutants": list(map(asdict, self.mutants))}


def mutate(
    claims: str | Iterable[str] = (),
    *,
    theory: Theory | str | Path = catalog.DEFAULT_THEORY,
    model: ModelSource = None,
    seed: int = 0,
    budget: int = 80,
    progress: Progress = silent,
) -> Mutation:
    """Mutate the named claims, or all, in the form that is believed true."""
    examiner = Examiner.of(load_theory(theory), model)
    named = examiner.claims.select([claims] if isinstance(claims, str) else claims)
    chosen = [claim for claim in named if _is_explicit(claim, examiner)]
    if not chosen or budget < 1:
        raise InputError(
            "Mutation needs a budget, and a claim with explicit constants that stands."
        )
    found: list[Mutant] = []
    for done, batch in enumerate(each_claim(_mutate, examiner, model, chosen, budget, seed), 1):
        progress("Mutating", done / len(chosen))
        found += batch
    return Mutation(tuple(found))


def _is_explicit(claim: Claim, examiner: Examiner) -> bool:
    """Whether one case could refute it. Limits, probabilities and open premises rule that out."""
    named = (examiner.claims.premises.get(id) for id in claim.premises)
    vague = any(premise and not (premise.conditions or premise.option) for premise in named)
    stands = claim is examiner.claims.best(claim.id) and claim not in examiner.recorded
    inexact = claim.hides_constant or claim.probability or claim.eventually
    return bool(claim.parts) and stands and not (vague or inexact)


def _mutate(examiner: Examiner, claim: Claim, budget: int, seed: int) -> list[Mutant]:
    cases = generated_cases(claim, examiner.laboratory, budget=budget, seed=seed)
    candidates = list(mutants.slips(examiner.claims, claim))
    candidates += (("tighter", mutant) for mutant in _tighter(examiner, claim, cases))
    alive = {f"{claim.id}~{index}": mutant for index, (_, mutant) in enumerate(candidates)}
    for case in cases:
        for verdict in _run(examiner, [replace(m, id=id) for id, m in alive.items()], case):
            if verdict.refutes:
                del alive[verdict.id]
    original = examiner.prove(claim)
    proved = examiner.prove.proves(claim)
    # Every false mutant would use up z3's time limit, so it is asked only where it was needed.
    prover = examiner.prove if original and "z3" in original.reason else examiner.prove.without_z3()

    def judged(kind: str, mutant: Claim) -> Mutant:
        algebra = prover(mutant)
        shown = prover.proves(mutant)
        if mutant not in alive.values() or (algebra and algebra.refutes):
            fate = "unsound" if shown else "caught"
        else:
            fate = "true" if shown or _is_weaker(examiner, mutant, claim) else "survives"
        return Mutant(
            claim.name, kind, to_text(mutant.parts[0].condition), fate, proved and not shown
        )

    return [judged(kind, mutant) for kind, mutant in candidates]


def _run(examiner: Examiner, claims: list[Claim], case: Case) -> list[Verdict]:
    with suppress(LimitError):
        if claims:
            return run_case(examiner.claims, claims, examiner.laboratory.stages[case.stage], case)
    return []


def _tighter(examiner: Examiner, claim: Claim, cases: list[Case]) -> Iterator[Claim]:
    pieces = [
        replace(claim, id=str(index), parts=(part,)) for index, part in enumerate(claim.parts)
    ]
    verdicts = [verdict for case in cases for verdict in _run(examiner, pieces, case)]
    for piece in pieces:
        own = (v for v in verdicts if v.id == piece.id and v.premises is Premises.MET)
        # A slack of exactly 0 in an inequality is often 0 against 0, which no factor tightens.
        equality = piece.parts[0].condition.operator == "=="
        if slacks := [v.slack for v in own if v.slack is not None and (v.slack > 0 or equality)]:
            yield mutants.tightened(claim, piece.parts[0], max(0, min(slacks)))


def _is_weaker(examiner: Examiner, mutant: Claim, claim: Claim) -> bool:
    options = dict.fromkeys([claim.proof or (), *((group,) for group in examiner.claims.facts)])
    attempts = (replace(mutant, proof=groups, steps=()) for groups in options)
    return any(
        derive(examiner.claims, attempt, [claim], thorough=False).outcome is Outcome.HOLDS
        for attempt in attempts
    )
