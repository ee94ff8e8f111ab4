"""One line in a test file gives a test for each claim, or for each experiment's setting."""

import glob
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import pytest

from theorycheck.core.errors import InputError
from theorycheck.core.verdict import Form, Outcome
from theorycheck.models.interface import ModelSource
from theorycheck.models.loading import is_file
from theorycheck.theory import Setting, Theory, catalog, check, load_setting, load_settings
from theorycheck.theory.claims import Claim, load_claims
from theorycheck.theory.loading import load_theory
from theorycheck.theory.setting_sources import SettingSource

if TYPE_CHECKING:
    from theorycheck.core.results import Verdict
    from theorycheck.workflows.claims.tester import ClaimTester

__all__ = ["assumption_tests", "claim_tests"]


def claim_tests(
    theory: Theory | str | Path,
    *,
    model: ModelSource = None,
    claims: str | Iterable[str] = (),
    settings: SettingSource | Sequence[SettingSource] = (),
    seed: int = 0,
) -> Callable[..., None]:
    """A test for each form of the named claims, or of all: `test_claims = claim_tests(...)`.

    A form with a recorded counterexample must still be refuted by it. Any other must survive
    algebra, a seeded search and a run at each of `settings`, and is skipped if none decides it.
    Relative paths start at the calling file.
    """
    folder = _callers_folder()
    loaded = load_theory(theory, beside=folder)
    forms = load_claims(loaded).select([claims] if isinstance(claims, str) else claims)
    if not forms:
        raise InputError(f"The theory '{loaded.name}' has no [claims] to test.")
    if isinstance(model, str | Path) and is_file(model):
        model = folder / Path(model).expanduser()
    several = isinstance(settings, Sequence) and not isinstance(settings, str)
    sources: Sequence[SettingSource] = settings if several else [settings]  # type: ignore[assignment, list-item]
    suite = _Suite(loaded, model, [_setting(source, loaded, folder) for source in sources], seed)

    @pytest.mark.parametrize("claim", forms, ids=_test_name)
    def test(claim: Claim, pytestconfig: pytest.Config) -> None:
        with _failing_on_bad_input():
            suite.test(claim, pytestconfig.getoption("--theorycheck-profile", "quick"))

    return test


def assumption_tests(
    pattern: str | Path, *, theory: Theory | str | Path | None = None
) -> Callable[..., None]:
    """A test that each file matching a glob meets the assumptions, in every row if it is a CSV.

    An undecided setting fails, since it was not shown to. Relative paths start at the calling file.
    """
    folder = _callers_folder()
    chosen = None if theory is None else load_theory(theory, beside=folder)
    matches = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    if not (
        names := sorted(Path(name).as_posix() for name in matches if (folder / name).is_file())
    ):
        raise InputError(f"No file matches '{pattern}' in {folder}.")

    @pytest.mark.parametrize("file", names)
    def test(file: str) -> None:
        with _failing_on_bad_input():
            problems = list(_problems(folder / file, chosen))
        if problems:
            _fail("\n\n".join(problems))

    return test


@dataclass(frozen=True)
class _Suite:
    """What the tests of one theory share. Nothing is run until a test needs it."""

    theory: Theory
    model: ModelSource
    settings: Sequence[Setting]
    seed: int

    @cached_property
    def tester(self) -> "ClaimTester":
        from theorycheck.workflows.claims.tester import ClaimTester

        return ClaimTester.of(self.theory, self.model)

    @cached_property
    def at_settings(self) -> "list[Verdict]":
        from theorycheck.empirical.at_setting import at_setting
        from theorycheck.workflows.claims.facts import facts_of

        claims, stages = self.tester.claims, self.tester.model.stages
        tested = (*claims, *facts_of(claims))
        return [v for s in self.settings for v in at_setting(claims, tested, s, stages)]

    def test(self, claim: Claim, profile: str) -> None:
        from theorycheck.empirical.search import BUDGETS
        from theorycheck.workflows.claims.assessment import SOUND, Word, assess
        from theorycheck.workflows.claims.facts import broken

        tester = self.tester
        if example := tester.kept.get(claim):
            verdict = tester.replay(example, follow=False)
            if not (verdict.refutes if claim in tester.recorded else verdict.breaks):
                _fail(
                    f"The recorded counterexample to {claim.name} no longer refutes it. If the "
                    f"claim was mended, delete its file in {tester.claims.counterexamples}."
                    f"\n{verdict}"
                )
            return
        verdicts = tester.attack(claim, budget=BUDGETS[profile], seed=self.seed)
        verdicts += [verdict for verdict in self.at_settings if verdict.name == claim.name]
        found = assess(tester.claims, claim, verdicts)
        proof = next((verdict for verdict in verdicts if verdict.proves), None)
        if found.word is Word.REFUTED or (proof and found.verdict and found.verdict.breaks):
            _fail(str(found.verdict))
        false = tester.false_facts(verdicts, budget=BUDGETS[profile], seed=self.seed)
        for name, why in (false | broken(self.at_settings)).items():
            if proof and name in proof.trusts:
                _fail(why)
        reasons = " ".join(dict.fromkeys([*(verdict.reason for verdict in verdicts), found.why]))
        # A printed form that needed a repair shares its `proof` with the repaired one.
        if claim is tester.claims.best(claim.id) and claim.proof is not None and not proof:
            _fail(f"{claim.name} declares a proof, and is no longer proved. {reasons}")
        if found.word not in SOUND:
            pytest.skip(f"{claim.name} is undecided. {reasons}")


def _problems(path: Path, theory: Theory | None) -> Iterator[str]:
    for row in load_settings(path, theory=theory):
        if row.setting is None:
            yield f"line {row.line}: {row.error}"
        elif (result := check(row.setting)).outcome is not Outcome.HOLDS:
            yield str(result)


def _setting(source: SettingSource, theory: Theory, folder: Path) -> Setting:
    if isinstance(source, str | Path):
        source = catalog.locate("setting", source, beside=folder)
    return load_setting(source, theory=theory)


def _test_name(claim: Claim) -> str:
    return claim.id if claim.form is Form.PRINTED else f"{claim.id}-repaired"


def _callers_folder() -> Path:
    file = sys._getframe(2).f_globals.get("__file__")
    return Path(file).absolute().parent if file else Path.cwd()


def _fail(message: str) -> NoReturn:
    raise pytest.fail.Exception(message, pytrace=False) from None


@contextmanager
def _failing_on_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _fail(str(error))
