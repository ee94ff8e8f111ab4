"""The verdicts that depend on no setting: proofs, recorded cases, and searches for new ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from theorycheck.core.cache import remembered
from theorycheck.core.cache.digests import of_file
from theorycheck.core.errors import InputError
from theorycheck.core.results import Counterexample, Growth, Verdict
from theorycheck.core.verdict import Basis, Form, Outcome, Premises
from theorycheck.empirical import cases
from theorycheck.empirical.search import BUDGETS
from theorycheck.report.schema import ScriptEntry
from theorycheck.solver.lemmas.parameters import PROOF
from theorycheck.solver.scripts import keeping
from theorycheck.solver.scripts.keeping import Certificate
from theorycheck.solver.scripts.library import library_of
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.claims.lemmas import is_lemma
from theorycheck.theory.digests import digests_of
from theorycheck.workflows.claims import facts
from theorycheck.workflows.claims.tester import ClaimTester
from theorycheck.workflows.scripts import script_entry
from theorycheck.workflows.verifying.jobs import Jobs

SEARCH_SEED = 0
Key = tuple[str, Form]


@dataclass(frozen=True)
class General:
    verdicts: list[Verdict]
    replayed: list[Verdict]
    growth: dict[Key, list[Growth]]
    conflicts: dict[str, str]
    lemmas: list[ScriptEntry]
    certificates: dict[str, Mapping[str, object]]
    """Those of scripts that were searched for. The others are kept beside the theory."""


def general(jobs: Jobs) -> General:
    """The proofs are made here, where the findings will need them. Workers replay meanwhile."""
    tester, claims = jobs.tester, jobs.tester.claims
    replays = {claim: _replaying(jobs, claim, example) for claim, example in tester.kept.items()}
    hidden = [claim for claim in claims if claim.hides_constant]
    growth = jobs.start(_growth, _inputs(tester, hidden))
    every = (*claims, *facts.facts_of(claims))
    once = jobs.start(_once, _inputs(tester, list(filter(tester.needs_no_case, claims))))

    # No search can prove a lemma that is refuted, and a draft's are examined on all cores.
    def is_idle(claim: Claim) -> bool:
        is_false = claim.whole and claim in replays and replays[claim]().refutes
        return is_lemma(claims, claim) and bool(is_false or not claim.confirmed)

    sought, proofs = [claim for claim in every if not is_idle(claim)], []
    for done, claim in enumerate(sought):
        jobs.progress("Proving", done / len(sought))
        proofs.append(tester.prove(claim))
    scripts = {
        id: _written(claims, id) for table in ("lemmas", "proofs") for id in claims.tables[table]
    }
    lemmas = [entry for id, (entry, _) in scripts.items() if id not in claims.ids]
    conflicts, replayed = facts.conflicts(claims), []
    for done, result in enumerate(replays.values()):
        jobs.progress("Replaying the known counterexamples", done / len(replays))
        replayed.append(result())
    found = [verdict for verdict in (*proofs, *once().values()) if verdict]
    found += [verdict for verdict in replayed if verdict.breaks and verdict.basis is Basis.SEARCH]
    settled = {verdict.name for verdict in found if verdict.refutes or verdict.proves}
    large = [claim for claim in claims if claims.large_in(claim) and claim.name not in settled]
    grown = {verdict.name: verdict for verdict in _grown(tester, large, found)}
    found = [v for v in found if v.name not in grown or v.basis is not Basis.SEARCH]
    new = dict(sorted(pair for _, found in scripts.values() for pair in found.items()))
    return General([*found, *grown.values()], replayed, growth(), conflicts, lemmas, new)


def _written(claims: Claims, id: str) -> tuple[ScriptEntry, dict[str, Certificate]]:
    """How a written proof stands, and those of its certificates that had to be searched for."""
    library, digests = library_of(claims), digests_of(claims)
    return remembered(
        lambda: ("written", digests.script(id), keeping.digest(claims)),
        lambda: (script_entry(library, id), library.searched_in(id)),
    )


def _inputs(tester: ClaimTester, claims: Sequence[Claim]) -> dict[Key, object]:
    return {(claim.id, claim.form): tester.inputs(claim) for claim in claims}


def _starts(tester: ClaimTester) -> object:
    """A search with a model also depends on the examples."""
    return [*map(of_file, digests_of(tester.claims).example_files)]


def _replaying(jobs: Jobs, claim: Claim, example: Counterexample) -> Callable[[], Verdict]:
    if example.stage == PROOF:  # a worker would have to prove its claim again
        return partial(jobs.tester.replay, example, follow=False)
    named = jobs.tester.claims.both(example.claim)
    inputs = {claim.name: [jobs.tester.inputs(form, example) for form in named]}
    results = jobs.start(_replayed, inputs, example)
    return lambda: results()[claim.name]


def _replayed(tester: ClaimTester, keys: list[str], example: Counterexample) -> dict[str, Verdict]:
    return dict.fromkeys(keys, tester.replay(example, follow=False))


def _growth(tester: ClaimTester, keys: list[Key]) -> dict[Key, list[Growth]]:
    found: dict[Key, list[Growth]] = {key: [] for key in keys}
    for claim, trend in tester.growth([tester.claims.forms[key] for key in keys]):
        found[claim.id, claim.form].append(trend)
    return found


def _once(tester: ClaimTester, keys: list[Key]) -> dict[Key, Verdict | None]:
    return {key: tester.once(tester.claims.forms[key]) for key in keys}


def _grown(tester: ClaimTester, tested: list[Claim], so_far: Sequence[Verdict]) -> list[Verdict]:
    """They climb one ladder of settings together, and so are cached together."""
    leads = [v for v in so_far if v.breaks and v.name in {claim.name for claim in tested}]
    return remembered(
        lambda: ("grown", _inputs(tester, tested), leads, _starts(tester)),
        lambda: list(tester.as_constant_grows(tested, leads, paths=1).values()),
    )


def saved_in(tester: ClaimTester, folder: str | Path | None) -> Iterator[Verdict]:
    """The refutations that `falsify` has found, and that nobody has recorded yet."""
    claims = tester.claims
    unrecorded = [claim for claim in claims if claim not in tester.recorded]
    beside = claims.counterexamples.parent
    for place in dict.fromkeys((beside.absolute(), Path(folder or beside).absolute())):
        for example in cases.kept_in(place, unrecorded).values():
            with suppress(InputError):  # it may be another theory's, or an earlier text's
                if (verdict := _replayed_further(tester, example)).refutes:
                    yield verdict


def _replayed_further(tester: ClaimTester, example: Counterexample) -> Verdict:
    def inputs() -> object:
        forms = tester.claims.both(example.claim)
        return "saved", example, [*map(tester.prove.inputs, forms)], _starts(tester)

    return remembered(inputs, partial(tester.replay, example))


def followed_up(tester: ClaimTester, so_far: Sequence[Verdict]) -> list[Verdict]:
    """Failures at a run's own value of a constant that is meant to be large, at larger ones."""
    claims = tester.claims
    followed = {v.name for v in so_far if v.refutes or (v.persistence and any(v.persistence.fails))}
    leads = [v for v in so_far if v.breaks and v.name not in followed]
    tested = [c for c in claims if claims.large_in(c) and c.name in {v.name for v in leads}]
    return _grown(tester, tested, leads)


def searched(jobs: Jobs, so_far: Sequence[Verdict]) -> list[Verdict]:
    """Short searches: of each open lemma, and where a claim asks for what no setting gave."""
    claims = jobs.tester.claims
    settled = {
        v.name for v in so_far if v.refutes or v.proves or (v.breaks and v.basis is Basis.PROOF)
    }
    decided = (v for v in so_far if v.outcome is not Outcome.UNDECIDED and not v.untested)
    tested = {v.name for v in decided if v.premises is not Premises.UNMET or v.breaks}

    def is_wanted(claim: Claim) -> bool:
        if is_lemma(claims, claim):
            return claim.name not in settled
        options = (claims.premises[id].option for id in claim.assumes if id in claims.premises)
        is_particular = claim.form is Form.REPAIRED or any(
            (*claim.when, *claim.informative, *options)
        )
        is_tested = claim.name in tested or claim.probability or claims.large_in(claim)
        return is_particular and not is_tested

    starts = _starts(jobs.tester)
    wanted = {
        (claim.id, claim.form): (jobs.tester.inputs(claim), is_lemma(claims, claim) or starts)
        for claim in filter(is_wanted, claims)
    }
    found = jobs.each("Searching for counterexamples", _examined, wanted)()
    return [verdict for verdicts in found.values() for verdict in verdicts]


def _examined(tester: ClaimTester, keys: list[Key]) -> dict[Key, list[Verdict]]:
    return {key: _examine(tester, tester.claims.forms[key]) for key in keys}


def _examine(tester: ClaimTester, claim: Claim) -> list[Verdict]:
    needs_model = not is_lemma(tester.claims, claim)
    if not (claim.confirmed or needs_model):
        return tester.triage(claim, SEARCH_SEED)
    # The model may fail at a setting that nobody asked about.
    with suppress(*[InputError] * needs_model):
        return [*filter(None, [tester.search(claim, budget=BUDGETS["quick"], seed=SEARCH_SEED)])]
    return []
