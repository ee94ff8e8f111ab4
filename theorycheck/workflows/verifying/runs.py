"""What one setting shows: its run, how it stands to the assumptions, and each claim's verdicts."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from theorycheck import solver
from theorycheck.core.errors import InputError
from theorycheck.core.numbers import finite
from theorycheck.core.progress import Progress, silent
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Outcome
from theorycheck.empirical.at_setting import at_setting
from theorycheck.empirical.curves import Curves, plotted, with_sums
from theorycheck.empirical.own_run.curves import whole_curves
from theorycheck.models.loading import runs_itself
from theorycheck.models.recurrences import simulating
from theorycheck.models.recurrences.extents import statements
from theorycheck.models.stages import Case
from theorycheck.report.schema import CheckEntry, ClauseEntry, Feasibility, Nearest, RunEntry
from theorycheck.theory import Setting, check
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.digests import digests_of
from theorycheck.workflows.claims.facts import facts_of
from theorycheck.workflows.claims.tester import ClaimTester
from theorycheck.workflows.verifying.jobs import Jobs

Observed = tuple[RunEntry, list[Verdict]]
_ITSELF = None
"""Beside the claims' ids, the key of what a run shows without them."""


def observe(jobs: Jobs, setting: Setting, *, has_model: bool) -> Callable[[], Observed]:
    """One job, so that the setting is drawn and trained once for all that is not cached."""
    claims = jobs.tester.claims
    drawn, statement = set(plotted(claims)), digests_of(claims).statement
    # Recurrences are run as far as any claim uses them.
    uses = statements(claims.theory) if runs_itself(claims.theory) else []
    inputs: dict[str | None, list[object]] = defaultdict(list, {_ITSELF: [uses]})
    for claim in _every(claims):
        inputs[claim.id].append((statement(claim), claim in drawn))
    results = jobs.start(_observed, inputs, setting, has_model, progress=jobs.progress)

    def joined() -> Observed:
        found = results()
        run: RunEntry = found.pop(_ITSELF)
        verdicts = [verdict for own, _ in found.values() for verdict in own]
        run["curves"] = [with_sums(claims, *pair) for _, own in found.values() for pair in own]
        run["curves"] += whole_curves(claims, setting, verdicts)
        return run, verdicts

    return joined


def _every(claims: Claims) -> tuple[Claim, ...]:
    return (*claims, *facts_of(claims))


def _observed(
    tester: ClaimTester,
    keys: Sequence[str | None],
    setting: Setting,
    has_model: bool,
    progress: Progress = silent,
) -> dict[str | None, Any]:
    claims = tester.claims
    found: dict[str | None, Any] = {id: ([], []) for id in keys}
    if _ITSELF in keys:
        found[_ITSELF] = _described(tester, setting, has_model, progress)
    tested = [claim for claim in _every(claims) if claim.id in found]
    curves, stages = Curves(claims, set(tested)), tester.model.stages
    verdicts = at_setting(claims, tested, setting, stages, watcher=curves, progress=progress)
    for verdict in verdicts:
        found[verdict.id][0].append(verdict)
    for (claim, scope), curve in curves.by_scope(verdicts).items():
        found[claim.id][1].append((scope, curve))
    return found


def _described(
    tester: ClaimTester, setting: Setting, has_model: bool, progress: Progress
) -> RunEntry:
    claims, model = tester.claims, tester.model
    run = model.simulate(setting, progress=progress).to_json() if has_model else _own_run(setting)
    measured: Mapping[str, tuple[float, float]] = {}
    if stage := model.stages.get("run"):
        measured = next(iter(stage.observe(Case("run", setting), float))).bounds()
    assumptions = check(setting, measured=measured)
    progress(f"Solving around {setting.name}", 0)
    is_scalar = setting.theory.is_scalar  # the solver moves only single numbers
    is_outside = assumptions.outcome is Outcome.FAILS
    repair = solver.nearest_valid(setting) if is_outside and is_scalar else None
    return {
        "setting": setting.name,
        "about": setting.about,
        "values": setting.to_json(),
        "inferred": sorted(setting.inferred),
        "hash": setting.digest,
        "seed": setting.options.get("seed"),
        "assumptions": cast(CheckEntry, assumptions.to_json()),
        "feasibility": _feasibility(claims, setting),
        "nearest": cast(Nearest, {"text": str(repair), **repair.to_json()}) if repair else None,
        "region": finite(solver.region(setting, *claims.region))
        if claims.region and is_scalar
        else None,
        "accuracy": run.get("accuracy", {}),
        "intervals": run.get("intervals", {}),
        "summary": run.get("summary", {}),
        "engine": run.get("engine"),
        "notes": run.get("notes", []),
        "curves": [],
        "claims": [],  # they wait for the verdicts that hold at every setting
    }


def _own_run(setting: Setting) -> dict[str, Any]:
    """The theory's recurrences. A setting that cannot run them may still decide other claims."""
    try:
        return simulating.simulate(setting).to_json() if runs_itself(setting.theory) else {}
    except InputError as error:
        return {"notes": [f"The recurrences were not run. {error}"]}


def no_run(claims: Claims, setting: Setting) -> RunEntry:
    """Where a record without a setting keeps its assumptions and its verdicts."""
    theory = claims.theory
    clauses: list[ClauseEntry] = [
        {
            "id": clause.id,
            "formula": clause.text,
            "latex": theory.latex(clause.condition),
            "outcome": "undecided",
            "have": None,
            "relation": "",
            "need": None,
            "slack": None,
            "note": "",
        }
        for clause in theory.assumptions
    ]
    return {
        "setting": "none",
        "blank": True,
        "about": "",
        "values": {},
        "inferred": [],
        "hash": setting.digest,
        "seed": None,
        "assumptions": {"outcome": "undecided", "clauses": clauses, "notes": []},
        "feasibility": _feasibility(claims, setting),
        "nearest": None,
        "region": None,
        "accuracy": {},
        "intervals": {},
        "summary": {},
        "engine": None,
        "notes": [],
        "curves": [],
        "claims": [],
    }


def _feasibility(claims: Claims, setting: Setting) -> Feasibility:
    """Whether the assumptions can hold at all."""
    kept = {name: value for name, value in setting.stated.items() if name in claims.keep_fixed}
    shape = solver.solve(Setting(setting.name, setting.theory.scalar_part).with_values(kept))
    fixed = shape.original.to_json()
    if shape.setting and not setting.theory.is_scalar:  # a conflict in a part is one in the whole
        return {
            "fixed": fixed,
            "outcome": "undecided",
            "values": None,
            "conflict": [],
            "conflicts": [],
            "reason": "The solver reads only those in scalar arithmetic, which can.",
        }
    return cast(Feasibility, {"fixed": fixed, "text": str(shape), **shape.to_json()})
