"""Everything that can be said of the claims at one setting."""

from collections.abc import Mapping, Sequence

from theorycheck.core.errors import LimitError
from theorycheck.core.progress import Progress, silent
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Outcome
from theorycheck.empirical.cases import with_counterexample
from theorycheck.empirical.own_run.verdicts import whole_verdicts
from theorycheck.empirical.statistics import sample
from theorycheck.empirical.trajectory import Watcher, run_case, strongest
from theorycheck.models.interface import Model
from theorycheck.models.stages import Case, Stage
from theorycheck.solver.lemmas.parameters import by_arithmetic
from theorycheck.theory import Setting
from theorycheck.theory.claims import Claim, Claims, load_claims
from theorycheck.theory.claims.claim import PARAMETERS
from theorycheck.theory.evaluating.premises import Hypotheses, with_constants


def claim_verdicts(setting: Setting, model: Model) -> list[Verdict]:
    """The verdicts of the setting's own run, without the model's other, costlier stages."""
    stages = {name: s for name, s in model.stages.items() if name == "run"}
    claims = load_claims(setting.theory)
    return at_setting(claims, tuple(claims), setting, stages)


def at_setting(
    claims: Claims,
    tested: Sequence[Claim],
    setting: Setting,
    stages: Mapping[str, Stage],
    *,
    watcher: Watcher | None = None,
    progress: Progress = silent,
) -> list[Verdict]:
    setting = with_constants(setting)
    hypotheses = Hypotheses(claims, setting)
    verdicts = [
        by_arithmetic(claim, hypotheses) for claim in tested if PARAMETERS in claim.tested_on
    ]
    verdicts = [
        with_counterexample(claims, v, Case(PARAMETERS, setting)) if v.breaks else v
        for v in verdicts
    ]
    verdicts += whole_verdicts(claims, tested, setting)
    stages = {name: stage for name, stage in stages.items() if stage.needs_setting}
    for done, (name, stage) in enumerate(stages.items()):
        progress(f"Testing the claims at {setting.name}", done / len(stages))
        if here := [claim for claim in tested if name in claim.tested_on]:
            case = Case(name, setting)
            found = _on_stage(claims, here, stage, case, watcher if name == "run" else None)
            verdicts += [with_counterexample(claims, v, case) if v.breaks else v for v in found]
    return list(strongest(verdicts))


def _on_stage(
    claims: Claims, tested: Sequence[Claim], stage: Stage, case: Case, watcher: Watcher | None
) -> list[Verdict]:
    uncertain = [claim for claim in tested if claim.probability and stage.draws]
    once = [claim for claim in tested if claim not in uncertain or case.stage == "run"]
    try:
        found = run_case(claims, once, stage, case, watcher=watcher) if once else []
        if uncertain and stage.draws:
            found += sample(claims, uncertain, stage, case, draws=stage.draws(case.setting))
    except LimitError as error:
        if case.stage == "run":
            raise
        # A limit that one claim passes says nothing of the others.
        own = [claim for claim in tested if claim.id == error.claim] or tested
        hypotheses, others = Hypotheses(claims, case.setting), [c for c in tested if c not in own]
        found = _on_stage(claims, others, stage, case, watcher)
        for claim in own:
            basis = Basis.STATISTICS if claim in uncertain else Basis.TRAJECTORY
            found.append(hypotheses.verdict(claim, basis, Outcome.UNDECIDED, str(error)))
    return found
