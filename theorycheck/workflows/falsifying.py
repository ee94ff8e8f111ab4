"""`falsify` and `replay`: attacking claims, and seeing a saved attack again."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from theorycheck import theory as theories
from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.errors import InputError
from theorycheck.core.files import require_folder
from theorycheck.core.progress import Progress, silent
from theorycheck.core.results import Counterexample, Verdict
from theorycheck.empirical import cases
from theorycheck.empirical.search import BUDGETS
from theorycheck.empirical.trajectory import strongest
from theorycheck.models.interface import ModelSource
from theorycheck.theory import Theory
from theorycheck.theory.claims import Claim, trust
from theorycheck.workflows.claims import facts
from theorycheck.workflows.claims.assessment import most_telling
from theorycheck.workflows.claims.tester import ClaimTester
from theorycheck.workflows.claims.workers import each_claim, portable
from theorycheck.workflows.sources import TheorySource, load_theory, optional_theory

_FOLDERS_ABOVE = 4  # as far as from counterexamples/NAME/objections/


@dataclass(frozen=True)
class Falsification(Displayable):
    theory: Theory = field(repr=False)
    seed: int
    budget: int
    verdicts: tuple[Verdict, ...] = field(repr=False)
    surprises: tuple[str, ...]
    """A claim with no recorded counterexample was refuted, or a recorded one no longer refutes."""
    saved: Mapping[str, Path]
    model: str | None = None

    def blocks(self) -> Iterator[Block]:
        refuted = {verdict.name: verdict for verdict in self.verdicts if verdict.refutes}
        tried = len({verdict.name for verdict in self.verdicts})
        yield Heading(
            f"{self.theory.name}: {len(refuted)} of {tried} forms refuted, at seed {self.seed}"
        )
        if tried > 4:
            rows = [(v.name, v.basis, v.word, v.reason) for v in self.verdicts]
            yield Table(("claim", "basis", "verdict", "why"), rows)
            for verdict in self.verdicts:
                if witness := list(verdict.witness()):
                    yield from ("", Heading(f"Where {verdict.name} fails"), *witness)
        else:
            yield from (block for verdict in self.verdicts for block in verdict.blocks())
        yield from [""] * bool(self.surprises and any(v.sides for v in self.verdicts))
        yield from (f"Surprise: {surprise}" for surprise in self.surprises)
        model = ["--model", self.model] if self.model else []
        for name, path in self.saved.items():
            yield f"To see {name} again: {shlex.join(['theorycheck', 'replay', str(path), *model])}"

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "theory": self.theory.name,
            "seed": self.seed,
            "budget": self.budget,
            "claims": [verdict.to_json() for verdict in self.verdicts],
            "surprises": list(self.surprises),
            "saved": {name: str(path) for name, path in self.saved.items()},
        }


def surprises(
    tester: ClaimTester, verdicts: Iterable[Verdict], replayed: Iterable[Verdict]
) -> Iterator[str]:
    known = {claim.name for claim in tester.recorded}
    verdicts = list(verdicts)
    lemmas = {claim.name for claim in tester.claims}
    defaults = set(map(trust.default, tester.claims.theory.symbols))
    proved = {v.name for v in verdicts if v.proves and (lemmas | defaults).isdisjoint(v.trusts)}
    for verdict in {
        v.name: v for v in sorted(verdicts, key=lambda v: v.refutes) if v.breaks
    }.values():
        if verdict.name in proved:
            yield f"{verdict.name} is both proved and refuted, so a fact or a measurement is wrong."
        elif verdict.refutes and verdict.name not in known:
            yield f"{verdict.name} is refuted, and has no recorded counterexample. {verdict.reason}"
    for verdict in replayed:
        if not (verdict.refutes if verdict.name in known else verdict.breaks):
            yield f"{verdict.name}: its recorded counterexample no longer refutes. {verdict.reason}"


def _attack(
    tester: ClaimTester, claim: Claim, budget: int, seed: int, recorded: bool
) -> tuple[list[Verdict], list[Verdict], dict[str, str]]:
    """The fresh verdicts, that of the recorded case, and the trusted facts that are false."""
    fresh = tester.attack(claim, budget=budget, seed=seed)
    false = tester.false_facts(fresh, budget=budget, seed=seed)
    example = tester.kept.get(claim) if recorded else None
    return (
        list(facts.without(fresh, false)),
        [tester.replay(example, follow=False)] if example else [],
        false,
    )


def falsify(
    claims: str | Iterable[str] = (),
    *,
    theory: TheorySource = DEFAULT_THEORY,
    model: ModelSource = None,
    seed: int = 0,
    budget: int | None = None,
    recorded: bool = True,
    out: str | Path | None = None,
    progress: Progress = silent,
) -> Falsification:
    """Search for counterexamples to the named claims, or to all, in both their forms.

    The search never starts from the `recorded` counterexamples, which are replayed beside it. What
    it finds is saved under `out`, if that is given.
    """
    budget = BUDGETS["default"] if budget is None else budget
    if budget < 1 or seed < 0:
        raise InputError(
            f"The budget must be 1 or more and the seed 0 or more, not {budget} and {seed}."
        )
    if out is not None:
        require_folder(Path(out))
    tester = ClaimTester.of(loaded := load_theory(theory), model)
    chosen = tester.claims.select([claims] if isinstance(claims, str) else claims)
    if not chosen:
        raise InputError(f"The theory '{loaded.name}' has no [claims] to falsify.")
    found: list[Verdict] = []
    replayed: list[Verdict] = []
    false = facts.conflicts(tester.claims)
    saved = {}
    results = each_claim(_attack, tester, model, chosen, budget, seed, recorded)
    for done, (fresh, again, broken) in enumerate(results, 1):
        progress("Searching", done / len(chosen))
        if out is not None and (best := most_telling(fresh)) and best.counterexample:
            folder = Path(out) if best.refutes else Path(out) / cases.OBJECTIONS
            saved[best.name] = cases.save(best.counterexample, folder)
        note = "From the recorded counterexample."
        found += strongest(
            [*fresh, *(replace(v, reason=f"{v.reason} {note}") for v in again if v.breaks)]
        )
        replayed += again
        false = broken | false
    unexpected = (*dict.fromkeys(false.values()), *surprises(tester, found, replayed))
    return Falsification(loaded, seed, budget, tuple(found), unexpected, saved, portable(model))


def _theory_of(saved: Counterexample, path: Path) -> str | Path:
    """A case from another machine finds its theory by the file's name, in a folder above it."""
    named = PureWindowsPath(saved.theory)  # it reads either kind of separator
    with suppress(OSError, ValueError):
        if named.root and not Path(saved.theory).exists():
            above = (folder / named.name for folder in path.absolute().parents[:_FOLDERS_ABOVE])
            return next(filter(Path.is_file, above), saved.theory)
    return saved.theory


def replay(
    example: str | Path, *, theory: TheorySource | None = None, model: ModelSource = None
) -> Verdict:
    """Run a saved counterexample again: a file, or the recorded one of a claim, by its id."""
    path, chosen = Path(example), optional_theory(theory)
    if path.suffix == ".json" or path.is_file():
        saved = cases.load(path)
        chosen = chosen or theories.load_theory(_theory_of(saved, path), beside=path.parent)
        return ClaimTester.of(chosen, model).replay(saved)
    tester = ClaimTester.of(chosen or load_theory(), model)
    claim = tester.claims.printed(str(example))
    if claim not in tester.kept:
        raise InputError(
            f"{claim.id} has no recorded counterexample. `theorycheck falsify` looks for one."
        )
    return tester.replay(tester.kept[claim])
