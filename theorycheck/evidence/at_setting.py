"""Everything that can be said of the claims at one setting."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from theorycheck.claims import Claim, Claims, load_claims
from theorycheck.claims.claim import PARAMETERS
from theorycheck.errors import DomainError, LimitError
from theorycheck.evidence.cases import with_counterexample
from theorycheck.evidence.observation import Case, Stage
from theorycheck.evidence.premises import Judge, with_constants
from theorycheck.evidence.results import Verdict
from theorycheck.evidence.statistics import sample
from theorycheck.evidence.trajectory import Watcher, run_case, strongest
from theorycheck.formula import rigorous
from theorycheck.formula.printing import short_number, to_text
from theorycheck.formula.tree import names, quotient
from theorycheck.model import Laboratory, Model
from theorycheck.progress import Progress, silent
from theorycheck.theory import Setting
from theorycheck.verdict import Basis, Outcome


def claim_verdicts(setting: Setting, model: Model) -> list[Verdict]:
    """The verdicts of the setting's own run, without the costlier long flows and fresh draws."""
    stages = {name: s for name, s in model.laboratory().stages.items() if name == "run"}
    claims = load_claims(setting.theory)
    return at_setting(claims, tuple(claims), setting, Laboratory(stages=stages))


def at_setting(
    claims: Claims,
    tested: Sequence[Claim],
    setting: Setting,
    laboratory: Laboratory,
    *,
    watcher: Watcher | None = None,
    progress: Progress = silent,
) -> list[Verdict]:
    setting = with_constants(setting)
    judge = Judge(claims, setting)
    verdicts = [by_arithmetic(claim, judge) for claim in tested if PARAMETERS in claim.tested_on]
    verdicts = [
        with_counterexample(claims, v, Case(PARAMETERS, setting)) if v.refutes else v
        for v in verdicts
    ]
    stages = {name: stage for name, stage in laboratory.stages.items() if stage.needs_setting}
    for done, (name, stage) in enumerate(stages.items()):
        progress(f"Testing the claims at {setting.name}", done / len(stages))
        if here := [claim for claim in tested if name in claim.tested_on]:
            case = Case(name, setting)
            found = _on_stage(claims, here, stage, case, watcher if name == "run" else None)
            verdicts += [with_counterexample(claims, v, case) if v.refutes else v for v in found]
    return list(strongest(verdicts))


def _on_stage(
    claims: Claims, tested: Sequence[Claim], stage: Stage, case: Case, watcher: Watcher | None
) -> Iterator[Verdict]:
    uncertain = [claim for claim in tested if claim.probability and stage.draws]
    once = [claim for claim in tested if claim not in uncertain or case.stage == "run"]
    try:
        if once:
            yield from run_case(claims, once, stage, case, watcher=watcher)
        if uncertain and stage.draws:
            yield from sample(claims, uncertain, stage, case, draws=stage.draws(case.setting))
    except LimitError as error:
        if case.stage == "run":
            raise
        judge = Judge(claims, case.setting)
        for claim in tested:
            basis = Basis.STATISTICS if claim in uncertain else Basis.TRAJECTORY
            yield judge.verdict(claim, basis, Outcome.UNDECIDED, str(error))


def by_arithmetic(claim: Claim, judge: Judge) -> Verdict:
    """A claim about the symbols alone, at the judge's setting."""
    outcomes, constants, reason = [], [], "It is true at this setting."
    for part in claim.parts:
        condition = judge.setting.resolve(claim.expand(part.condition))
        if unknown := names(condition):
            reason = f"The setting gives no value for {', '.join(unknown)}."
            return judge.verdict(claim, Basis.ARITHMETIC, Outcome.UNDECIDED, reason)
        try:
            left, right = (short_number(rigorous.approximate(side), 6) for side in condition.parts)
        except DomainError as error:
            return judge.verdict(claim, Basis.ARITHMETIC, Outcome.UNDECIDED, str(error))
        if condition.hides_constant and rigorous.sign(condition.larger) == 1:
            constants.append(
                float(rigorous.approximate(quotient(condition.smaller, condition.larger)))
            )
            continue
        outcomes.append(rigorous.decide(condition))
        if outcomes[-1] is not Outcome.HOLDS and Outcome.FAILS not in outcomes[:-1]:
            reason = f"Here {to_text(part.condition)} reads {left} {condition.operator} {right}."
    outcome = Outcome.of_all(outcomes)
    if constants and outcome is Outcome.HOLDS:
        reason = f"This setting needs a constant of {short_number(constant := max(0, *constants))}."
        return replace(
            judge.verdict(claim, Basis.ARITHMETIC, Outcome.MEASURED, reason), constant=constant
        )
    return judge.verdict(claim, Basis.ARITHMETIC, outcome, reason)
