"""`verify`: every question about some settings, answered once and kept as a record.

The claims are proved here, while other cores test them on the runs and replay the recorded cases.
Then any proof that trusts a broken fact is withdrawn, each form's verdicts are
summed up in one standing, and the faults are grouped into graded findings.
"""

import platform
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.cache import remembered
from theorycheck.core.errors import InputError
from theorycheck.core.progress import Progress, silent
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Outcome
from theorycheck.empirical.trajectory import strongest
from theorycheck.models.interface import ModelSource
from theorycheck.report.record import Report
from theorycheck.report.schema import SCHEMA, TheoryEntry
from theorycheck.theory import Setting, Theory, catalog, check, load_setting
from theorycheck.theory.claims import Claim, Claims, trust
from theorycheck.theory.construction import construction_of
from theorycheck.theory.digests import digests_of
from theorycheck.theory.setting_sources import SettingSource
from theorycheck.workflows.claims import facts, workers
from theorycheck.workflows.claims.assessment import assess_all
from theorycheck.workflows.claims.definitions import built_entries
from theorycheck.workflows.claims.findings import findings
from theorycheck.workflows.claims.glossary import glossary
from theorycheck.workflows.claims.statements import fact_entries, statements, verdict_entry
from theorycheck.workflows.claims.tester import ClaimTester, untested
from theorycheck.workflows.falsifying import surprises
from theorycheck.workflows.sources import TheorySource, Values, load_theory, optional_theory
from theorycheck.workflows.verifying import anywhere, runs
from theorycheck.workflows.verifying.jobs import Jobs
from theorycheck.workflows.verifying.remembering import remembering

_LIBRARIES = ("theorycheck", "numpy", "scipy", "sympy", "python-flint", "z3-solver", "hypothesis")


def verify(
    *settings: SettingSource,
    theory: TheorySource | None = None,
    overrides: Values = None,
    model: ModelSource = None,
    saved: str | Path | None = None,
    cache: bool = False,
    progress: Progress = silent,
) -> Report:
    """Check, simulate and test every claim at each setting. Default: the theory's examples.

    What `falsify` has left in the folder `saved`, or beside the theory, is replayed as well.
    With `cache`, only what an edit can have changed is computed again, if the model is named.
    """
    chosen = _load(settings, optional_theory(theory), overrides)
    loaded = chosen[0].theory
    tester, has_model = ClaimTester.of(loaded, model), model is not None or bool(loaded.model)
    is_blank = not (settings or overrides or has_model or loaded.examples) and _lacks_values(
        chosen[0]
    )
    for setting in () if is_blank else chosen:  # refuse bad input before any long work
        check(setting)
        if has_model:
            setting.numbers(without=tester.claims.spare)
    is_named = isinstance(model, str | Path | None)
    with (
        remembering(loaded, workers.portable(model)) if cache and is_named else nullcontext(),
        Jobs.of(tester, model, progress) as jobs,
    ):
        digests_of(tester.claims).graph()  # which refuses a faulty written proof
        started = [] if is_blank else [runs.observe(jobs, s, has_model=has_model) for s in chosen]
        general = anywhere.general(jobs)
        observed = [result() for result in started] or [(runs.no_run(tester.claims, chosen[0]), [])]
        return _report(jobs, observed, general, saved)


def _report(
    jobs: Jobs, observed: list[runs.Observed], general: anywhere.General, saved: str | Path | None
) -> Report:
    tester, claims = jobs.tester, jobs.tester.claims
    at_settings = [verdict for _, found in observed for verdict in found]
    elsewhere = [*general.verdicts, *anywhere.saved_in(tester, saved)]
    elsewhere += anywhere.followed_up(tester, [*elsewhere, *at_settings])
    elsewhere += anywhere.searched(jobs, [*elsewhere, *at_settings])
    is_built = any(claims.tables[table] for table in ("lemmas", "proofs", "indices"))
    built = remembered(
        lambda: ("built", is_built),
        lambda: list(built_entries(construction_of(claims))) if is_built else [],
    )
    of_facts = [v for v in (*elsewhere, *at_settings) if (v.id, v.form) not in claims.forms]
    false = facts.broken(of_facts) | general.conflicts
    general = replace(general, verdicts=list(facts.without(elsewhere, false)))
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
            | {name: version(name) for name in _LIBRARIES},
            "search_seed": anywhere.SEARCH_SEED,
            **glossary(claims),
            "in_force": list(claims.in_force),
            "premises": {id: premise.about for id, premise in claims.premises.items()},
            "repairs": {k: {"title": r.title, "about": r.about} for k, r in claims.repairs.items()},
            "model": workers.portable(jobs.model),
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
        examples = [catalog.example(default.reference, name) for name in default.examples]
        sources, theory = examples if examples and not overrides else [None], default
    chosen = [load_setting(source, theory=theory, overrides=overrides) for source in sources]
    if len({setting.theory.digest for setting in chosen}) > 1:
        names = " and ".join(dict.fromkeys(setting.theory.name for setting in chosen))
        raise InputError(f"One report covers one theory, and these settings name {names}.")
    return chosen


def _lacks_values(setting: Setting) -> bool:
    """A theory whose symbols all have defaults is its own setting."""
    return not setting.theory.is_scalar or not set(setting.open) <= set(setting.theory.constants)


def _combined(claims: Claims, found: Sequence[Verdict], general: anywhere.General) -> list[Verdict]:
    """All verdicts for one run, in the claims' order, with at least one for each form."""
    by_form: dict[Claim, list[Verdict]] = {claim: [] for claim in claims}
    for verdict in strongest([*found, *general.verdicts]):
        if claim := claims.forms.get((verdict.id, verdict.form)):
            by_form[claim].append(verdict)

    def completed(claim: Claim, verdict: Verdict, local: Verdict | None) -> Verdict:
        if verdict.outcome is Outcome.HOLDS and not verdict.proves:
            verdict = replace(verdict, untested=claims.why_unrefutable(claim) or verdict.untested)
        if verdict.basis is Basis.TRAJECTORY:
            along = general.growth.get((verdict.id, verdict.form), ())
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
