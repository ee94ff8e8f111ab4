"""`audit`: the claims against a trajectory that someone else's code recorded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.errors import InputError
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Outcome, Premises
from theorycheck.empirical.own_run.verdicts import whole_verdicts
from theorycheck.empirical.trajectory import run_case
from theorycheck.models import Case, Interpretation, Model, Recording, Stage, View, tables
from theorycheck.models.interface import ModelSource
from theorycheck.models.loading import is_file, load_model, runs_itself
from theorycheck.models.recurrences import logs
from theorycheck.theory import Setting, Theory
from theorycheck.theory.claims import Claim, Claims, load_claims
from theorycheck.theory.evaluating.observation import Observation
from theorycheck.theory.evaluating.premises import with_constants
from theorycheck.theory.foreign.taking import TAKEN, Take
from theorycheck.theory.setting_sources import SettingSource
from theorycheck.workflows.claims import facts
from theorycheck.workflows.claims.tester import ClaimTester, untested
from theorycheck.workflows.falsifying import surprises
from theorycheck.workflows.recorded import recorded

_NOT_STEPS = "it is not about the steps of one run"
_BROKEN = "it sums over all steps so far, and the file's rows are not the steps 0, 1, 2, …"


@dataclass(frozen=True)
class Audit(Displayable):
    file: Path
    setting: Setting = field(repr=False)
    verdicts: tuple[Verdict, ...] = field(repr=False)
    surprises: tuple[str, ...]
    """A claim with no recorded counterexample is refuted, or the arrays contradict each other."""
    notes: tuple[str, ...] = ()

    def blocks(self) -> Iterator[Block]:
        decided = [v for v in self.verdicts if v.outcome is not Outcome.UNDECIDED]
        yield Heading(
            f"{self.file.name} against {self.setting.theory.name}: {len(decided)} of "
            f"{len(self.verdicts)} forms tested, {sum(v.refutes for v in decided)} refuted"
        )
        passed = [v for v in decided if v.outcome is Outcome.HOLDS]
        if rows := [(v.name, v.word, v.premises, v.reason) for v in decided if v not in passed]:
            yield Table(("claim", "verdict", "premises", "why"), rows)
        groups = defaultdict(list)
        for verdict in passed:
            groups[f"Holds, with premises {verdict.premises}."].append(verdict.name)
        for verdict in self.verdicts:
            if verdict.outcome is Outcome.UNDECIDED:
                groups[f"Undecided. {verdict.reason}"].append(verdict.name)
        if groups:
            yield Table(("claims", "verdict"), [(", ".join(v), k) for k, v in groups.items()])
        yield from self.notes
        if any(v.outcome is Outcome.FAILS and v.premises is not Premises.MET for v in decided):
            yield "A failure refutes a claim only where its premises are met."
        yield from (f"Surprise: {surprise}" for surprise in self.surprises)

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "file": str(self.file),
            "theory": self.setting.theory.name,
            "values": self.setting.to_json(),
            "claims": [verdict.to_json() for verdict in self.verdicts],
            "surprises": list(self.surprises),
            "notes": list(self.notes),
        }


def audit(
    file: str | Path,
    setting: SettingSource = None,
    *,
    theory: Theory | str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    model: ModelSource = None,
    take: Take | None = None,
) -> Audit:
    """Test every claim that the file can feed. A `setting` takes the place of the file's own."""
    path = Path(file).expanduser()
    with recorded(file, setting, theory, overrides or {}, take or {}) as (recording, stated):
        chosen = with_constants(stated)
        claims = load_claims(chosen.theory)
        chosen.numbers(without=claims.spare)  # every other symbol needs a value
        # A log of measurements is read as such, unless it also has the theory's own quantities.
        is_own = runs_itself(chosen.theory, model) and (
            not claims.measurements or bool(logs.names_in(recording, chosen))
        )
        if not (claims.ids or is_own):
            raise InputError(f"The theory '{chosen.theory.name}' has no [claims] to test it on.")
        # A file that the theory names is never run.
        named = model or (chosen.theory.model and not is_file(chosen.theory.model))
        reader = load_model(chosen.theory, model) if named else Model()
        reading = (_read_both if is_own else reader.read_log)(recording, chosen)
        tested = _verdicts(claims, (*claims, *facts.facts_of(claims)), chosen, reading)
    if is_own:
        tested = _with_whole(claims, chosen, tested, departs=bool(reading.contradictions))
    verdicts, of_facts = tested[: len(claims.forms)], tested[len(claims.forms) :]
    tester = ClaimTester(claims, Model())
    known = {claim.name for claim in tester.kept}
    unexpected = (
        *facts.broken(of_facts).values(),
        *surprises(tester, verdicts, ()),
        # This accuses the paper of nothing, but may well show a fault in the user's program.
        *(
            f"{v.name} fails under the hypotheses that it cites. {v.reason}"
            for v in verdicts
            if v.breaks and not v.refutes and v.name not in known
        ),
        *reading.contradictions,
    )
    taken = [stated.about] if take and stated.about.startswith(TAKEN) else []
    return Audit(path, chosen, verdicts, unexpected, (*taken, *recording.notes, *reading.notes))


def _read_both(recording: Recording, setting: Setting) -> Interpretation:
    """The theory's own quantities, and any measurements beside them."""
    own, measured = logs.read_own(recording, setting), load_claims(setting.theory).measurements
    if any(name in recording for name in measured.keys() - {"step"}):
        return replace(own, views=Model().read_log(recording, setting).views)
    return own


def _with_whole(
    claims: Claims, setting: Setting, tested: Sequence[Verdict], *, departs: bool
) -> tuple[Verdict, ...]:
    """A file that follows the recurrences is the setting's run, so the setting decides for it."""
    why = "its setting leaves a symbol of the claim open"
    why = "it does not follow the theory's recurrences" if departs else why
    found = {
        claim.name: replace(untested(claim), reason=f"The file cannot test it: {why}.")
        for claim in claims
        if claim.whole and not claim.undecidable
    }
    found |= {v.name: v for v in whole_verdicts(claims, () if departs else claims, setting)}
    return tuple(found.get(verdict.name, verdict) for verdict in tested)


def _verdicts(
    claims: Claims, every: Sequence[Claim], setting: Setting, reading: Interpretation
) -> tuple[Verdict, ...]:
    found: dict[str, Verdict] = {}
    fed: dict[View, list[Claim]] = defaultdict(list)
    for claim in every:
        problems = ["it has no measurements" if "run" in claim.tested_on else _NOT_STEPS]
        if reading.views:
            lacking = {view: _problems(claim, claims, view) for view in reading.views}
            able = [view for view in reading.views if not lacking[view]]
            view = able[0] if able else min(reversed(lacking), key=lambda v: len(lacking[v]))
            problems = lacking[view]
        if not problems:
            fed[view].append(claim)
        else:
            reason = f"The file cannot test it: {'; '.join(problems)}."
            found[claim.name] = replace(untested(claim), reason=claim.undecidable or reason)
    for view, tested in fed.items():
        stage = Stage(observe=partial(_observed, view))
        found |= {v.name: v for v in run_case(claims, tested, stage, Case("run", setting))}
    return tuple(found[claim.name] for claim in every)


def _observed(view: View, case: Case, dtype: Any) -> list[Observation]:
    return [view.observe()]


def _problems(claim: Claim, claims: Claims, view: View) -> list[str]:
    if "run" not in claim.tested_on or claim.undecidable:
        return [_NOT_STEPS]
    needed = [*tables.measured_in(claim, claims), *(p.scope for p in claim.parts if p.scope)]
    problems = list(dict.fromkeys(filter(None, map(view.lacks, needed))))
    running = any(call.function.startswith("running_") for call in tables.calls_in(claim))
    return [*problems, _BROKEN] if running and not view.unbroken else problems
