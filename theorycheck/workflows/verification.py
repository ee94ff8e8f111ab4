"""`verify`: every question about some settings, answered once and kept as a record.

The runs are tested here, while a second core proves what holds at every setting and replays the
recorded cases. Then any proof that trusts a broken fact is withdrawn, each form's verdicts are
summed up in one standing, and the faults are grouped into graded findings.
"""

import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from theorycheck import solver
from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.errors import InputError
from theorycheck.core.numbers import finite
from theorycheck.core.progress import Progress, silent
from theorycheck.core.results import Growth, Verdict
from theorycheck.core.verdict import Basis, Form, Outcome, Premises
from theorycheck.empirical import cases
from theorycheck.empirical.at_setting import at_setting
from theorycheck.empirical.curves import Curves
from theorycheck.empirical.own_run.curves import whole_curves
from theorycheck.empirical.search.hunting import BUDGETS
from theorycheck.empirical.trajectory import strongest
from theorycheck.models.interface import Model, ModelSource
from theorycheck.models.loading import load_model, runs_itself
from theorycheck.models.recurrences import simulating
from theorycheck.models.stages import Case
from theorycheck.report.record import Report
from theorycheck.report.schema import (
    SCHEMA,
    CheckEntry,
    ClauseEntry,
    Feasibility,
    Nearest,
    RunEntry,
    ScriptEntry,
    TheoryEntry,
)
from theorycheck.solver.scripts.library import library_of
from theorycheck.theory import Setting, Theory, catalog, check, load_setting
from theorycheck.theory.claims import Claim, Claims, trust
from theorycheck.theory.claims.lemmas import is_lemma
from theorycheck.theory.construction import construction_of, scripts_of
from theorycheck.theory.setting import SettingSource
from theorycheck.workflows.claims import facts, workers
from theorycheck.workflows.claims.assessment import assess_all
from theorycheck.workflows.claims.definitions import built_entries
from theorycheck.workflows.claims.findings import findings
from theorycheck.workflows.claims.glossary import glossary
from theorycheck.workflows.claims.statements import fact_entries, statements, verdict_entry
from theorycheck.workflows.claims.tester import ClaimTester, untested
from theorycheck.workflows.falsifying import surprises
from theorycheck.workflows.scripts import script_entry
from theorycheck.workflows.sources import TheorySource, Values, load_theory, optional_theory

_LIBRARIES = ("theorycheck", "numpy", "scipy", "sympy", "python-flint", "z3-solver", "hypothesis")
_SEARCH_SEED = 0
_version = cache(version)


@dataclass(frozen=True)
class _General:
    """The verdicts that do not depend on a setting."""

    verdicts: list[Verdict]
    replayed: list[Verdict]
    growth: list[tuple[str, Form, Growth]]
    conflicts: dict[str, str]
    lemmas: list[ScriptEntry]
    certificates: dict[str, Mapping[str, object]]
    """Those of scripts that were searched for. The others are kept beside the theory."""


def verify(
    *settings: SettingSource,
    theory: TheorySource | None = None,
    overrides: Values = None,
    model: ModelSource = None,
    saved: str | Path | None = None,
    progress: Progress = silent,
) -> Report:
    """Check, simulate and test every claim at each setting. Default: the theory's examples.

    What `falsify` has left in the folder `saved`, or beside the theory, is replayed as well.
    """
    chosen = _load(settings, optional_theory(theory), overrides)
    loaded = chosen[0].theory
    simulator = load_model(loaded, model) if model is not None or loaded.model else None
    tester = ClaimTester.of(loaded, simulator)
    is_blank = not (settings or overrides or simulator or loaded.examples) and _lacks_values(
        chosen[0]
    )
    for setting in () if is_blank else chosen:  # refuse bad input before any long work
        check(setting)
        if simulator:
            setting.numbers(without=tester.claims.spare)
    is_built = scripts_of(tester.claims) or tester.claims.tables["indices"]
    built = list(built_entries(construction_of(tester.claims))) if is_built else []
    with workers.meanwhile(_general, tester, model) as general_result:
        observed = [
            (_no_run(tester.claims, setting), [])
            if is_blank
            else _observe(tester, setting, simulator, progress)
            for setting in chosen
        ]
        progress("Proving, and replaying the known counterexamples", 0)
        general = general_result()
    claims = tester.claims
    at_settings = [verdict for _, found in observed for verdict in found]
    anywhere = [*general.verdicts, *_saved(tester, saved)]
    anywhere += _followed_up(tester, [*anywhere, *at_settings])
    anywhere += _lemmas_searched(tester, model, [*anywhere, *at_settings], progress)
    anywhere += _searched(tester, [*anywhere, *at_settings])
    of_facts = [v for v in (*anywhere, *at_settings) if (v.id, v.form) not in claims.forms]
    false = facts.broken(of_facts) | general.conflicts
    general = replace(general, verdicts=list(facts.without(anywhere, false)))
    verdicts: list[Verdict] = []
    for run, found in observed:
        verdicts += (here := _combined(claims, found, general))
        run["claims"] += map(verdict_entry, here)
    assessed = assess_all(tester, [*verdicts, *general.verdicts])
    graded = findings(tester, assessed, verdicts)
    return Report(
        {
            "schema": SCHEMA,
            "theory": _theory_entry(claims),
            "versions": {"python": platform.python_version()}
            | {name: _version(name) for name in _LIBRARIES},
            "search_seed": _SEARCH_SEED,
            **glossary(claims),
            "in_force": list(claims.in_force),
            "premises": {id: premise.about for id, premise in claims.premises.items()},
            "repairs": {k: {"title": r.title, "about": r.about} for k, r in claims.repairs.items()},
            "model": workers.portable(model),
            "statements": statements(tester, assessed, graded),
            "findings": graded,
            "facts": list(fact_entries(claims, of_facts, general.conflicts)),
            "construction": built,
            "lemmas": general.lemmas,
            "certificates": general.certificates,
            "trusted": trust.in_words(claims, (name for v in verdicts for name in v.trusts)),
            "recorded": [claim.name for claim in tester.recorded],
            "objections": [claim.name for claim in tester.objections],
            "runs": [run for run, _ in observed],
            "surprises": [
                *dict.fromkeys(false.values()),
                *surprises(tester, verdicts, general.replayed),
            ],
        }
    )


def _load(
    sources: Sequence[SettingSource], theory: Theory | None, overrides: Values
) -> list[Setting]:
    if not sources:
        default = load_theory(theory or DEFAULT_THEORY)
        beside = catalog.locate("theory", default.reference).parent
        examples = [catalog.locate("setting", name, beside=beside) for name in default.examples]
        sources, theory = examples if examples and not overrides else [None], default
    chosen = [load_setting(source, theory=theory, overrides=overrides) for source in sources]
    if len({setting.theory.digest for setting in chosen}) > 1:
        names = " and ".join(dict.fromkeys(setting.theory.name for setting in chosen))
        raise InputError(f"One report covers one theory, and these settings name {names}.")
    return chosen


def _lacks_values(setting: Setting) -> bool:
    """A theory whose symbols all have defaults is its own setting."""
    return not setting.theory.is_scalar or not set(setting.open) <= set(setting.theory.constants)


def _general(tester: ClaimTester) -> _General:
    claims = tester.claims
    replayed = [tester.replay(example, follow=False) for example in tester.kept.values()]
    false = {verdict.name for verdict in replayed if verdict.refutes}
    # No search can prove a lemma that is refuted, and a draft's are examined on all cores.
    unaided = (claim for claim in claims if is_lemma(claims, claim))
    idle = {c for c in unaided if (c.whole and c.name in false) or not c.confirmed}
    every = (*(claim for claim in claims if claim not in idle), *facts.facts_of(claims))
    found = [v for claim in every for v in (tester.prove(claim), tester.once(claim)) if v]
    found += [verdict for verdict in replayed if verdict.breaks and verdict.basis is Basis.SEARCH]
    settled = {verdict.name for verdict in found if verdict.refutes or verdict.proves}
    large = [claim for claim in claims if claims.large_in(claim) and claim.name not in settled]
    grown = {v.name: v for v in tester.as_constant_grows(large, found, paths=1).values()}
    found = [v for v in found if v.name not in grown or v.basis is not Basis.SEARCH]
    growth = [(claim.id, claim.form, trend) for claim, trend in tester.growth(tuple(claims))]
    library = library_of(claims)
    lemmas = [script_entry(library, id) for id in library.scripts if id not in claims.ids]
    new = {key: x for key, x in library.certificates.items() if x is not library.kept.get(key)}
    verdicts = [*found, *grown.values()]
    return _General(verdicts, replayed, growth, facts.conflicts(claims), lemmas, new)


def _saved(tester: ClaimTester, folder: str | Path | None) -> Iterator[Verdict]:
    """The refutations that `falsify` has found, and that nobody has recorded yet."""
    claims = tester.claims
    unrecorded = [claim for claim in claims if claim not in tester.recorded]
    beside = claims.counterexamples.parent
    for place in dict.fromkeys((beside.absolute(), Path(folder or beside).absolute())):
        for example in cases.kept_in(place, unrecorded).values():
            with suppress(InputError):  # it may be another theory's, or an earlier text's
                if (verdict := tester.replay(example)).refutes:
                    yield verdict


def _followed_up(tester: ClaimTester, so_far: Sequence[Verdict]) -> list[Verdict]:
    """Failures at a run's own value of a constant that is meant to be large, at larger ones."""
    claims = tester.claims
    followed = {v.name for v in so_far if v.refutes or (v.persistence and any(v.persistence.fails))}
    leads = [v for v in so_far if v.breaks and v.name not in followed]
    tested = [c for c in claims if claims.large_in(c) and c.name in {v.name for v in leads}]
    return list(tester.as_constant_grows(tested, leads, paths=1).values())


def _lemmas_searched(
    tester: ClaimTester, model: ModelSource, so_far: Sequence[Verdict], progress: Progress
) -> Iterator[Verdict]:
    """A short search over all values for each claim that needs no model, and is still open."""
    refuted = {verdict.name for verdict in so_far if verdict.refutes}
    settled = refuted | {
        v.name for v in so_far if v.proves or (v.breaks and v.basis is Basis.PROOF)
    }
    lemmas = [c for c in tester.claims if c.name not in settled and is_lemma(tester.claims, c)]
    for done, found in enumerate(workers.each_claim(_examine, tester, model, lemmas), 1):
        progress("Searching for counterexamples", done / len(lemmas))
        yield from found


def _examine(tester: ClaimTester, claim: Claim) -> list[Verdict]:
    if claim.confirmed:
        return [*filter(None, [_search_briefly(tester, claim)])]
    return tester.triage(claim, _SEARCH_SEED)


def _search_briefly(tester: ClaimTester, claim: Claim) -> Verdict | None:
    return tester.search(claim, budget=BUDGETS["quick"], seed=_SEARCH_SEED)


def _searched(tester: ClaimTester, so_far: Sequence[Verdict]) -> Iterator[Verdict]:
    """Short searches, where a claim asks for something that no setting gave."""
    claims = tester.claims
    decided = (v for v in so_far if v.outcome is not Outcome.UNDECIDED and not v.untested)
    tested = {v.name for v in decided if v.premises is not Premises.UNMET or v.breaks}

    def is_particular(claim: Claim) -> bool:
        options = (claims.premises[id].option for id in claim.assumes if id in claims.premises)
        return claim.form is Form.REPAIRED or any((*claim.when, *claim.informative, *options))

    wanted = (c for c in claims if is_particular(c) and not (c.probability or claims.large_in(c)))
    for claim in (claim for claim in wanted if claim.name not in tested):
        if is_lemma(claims, claim):
            continue
        with suppress(InputError):  # the model failed at a setting that nobody asked about
            if verdict := _search_briefly(tester, claim):
                yield verdict


def _observe(
    tester: ClaimTester, setting: Setting, model: Model | None, progress: Progress
) -> tuple[RunEntry, list[Verdict]]:
    claims, stages = tester.claims, tester.model.stages
    run = model.simulate(setting, progress=progress).to_json() if model else _own_run(setting)
    curves = Curves(claims)
    every = (*claims, *facts.facts_of(claims))
    verdicts = at_setting(claims, every, setting, stages, watcher=curves, progress=progress)
    measured: Mapping[str, tuple[float, float]] = {}
    if stage := stages.get("run"):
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
        "curves": curves.to_json(verdicts) + whole_curves(claims, setting, verdicts),
        "claims": [],  # they wait for the verdicts that hold at every setting
    }, verdicts


def _own_run(setting: Setting) -> dict[str, Any]:
    """The theory's recurrences. A setting that cannot run them may still decide other claims."""
    try:
        return simulating.simulate(setting).to_json() if runs_itself(setting.theory) else {}
    except InputError as error:
        return {"notes": [f"The recurrences were not run. {error}"]}


def _no_run(claims: Claims, setting: Setting) -> RunEntry:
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


def _combined(claims: Claims, found: Sequence[Verdict], general: _General) -> list[Verdict]:
    """All verdicts for one run, in the claims' order, with at least one for each form."""
    by_form: dict[Claim, list[Verdict]] = {claim: [] for claim in claims}
    for verdict in strongest([*found, *general.verdicts]):
        if claim := claims.forms.get((verdict.id, verdict.form)):
            by_form[claim].append(verdict)

    def completed(claim: Claim, verdict: Verdict, local: Verdict | None) -> Verdict:
        if verdict.outcome is Outcome.HOLDS and not verdict.proves:
            verdict = replace(verdict, untested=claims.why_unrefutable(claim) or verdict.untested)
        if verdict.basis is Basis.TRAJECTORY:
            along = (
                g for id, form, g in general.growth if (id, form) == (verdict.id, verdict.form)
            )
            return replace(verdict, growth=(*verdict.growth, *along))
        if verdict.basis is Basis.PROOF and local and verdict.outcome is not Outcome.FAILS:
            # A proof is for all settings, and its premises say whether it applies to this one.
            return replace(
                verdict, premises=local.premises, unmet=local.unmet, unsettled=local.unsettled
            )
        return verdict

    here = (Basis.TRAJECTORY, Basis.ARITHMETIC)
    return [
        completed(claim, verdict, next((v for v in verdicts if v.basis in here), None))
        for claim, verdicts in by_form.items()
        for verdict in verdicts or [untested(claim)]
    ]


def _theory_entry(claims: Claims) -> TheoryEntry:
    theory = claims.theory
    return {
        "name": theory.name,
        "title": theory.title,
        "citation": theory.citation,
        "notes": str(theory.document.get("notes", "")),
        "reference": theory.reference,
        "hash": theory.digest,
        "claims_hash": claims.digest,
    }
