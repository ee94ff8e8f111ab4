"""The public functions that put several layers together. The others are workflows as they stand.

Each imports its own machinery, so that `check` stays quick.

A theory is a shipped name, a path or a dict with the file's tables, and so is a setting. `theory`
replaces the one that a setting names, and `overrides` replace its values, as `--set` does.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from theorycheck import theory as theories
from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.errors import InputError
from theorycheck.core.progress import Progress, silent
from theorycheck.theory import Check, Checks, Row, Setting
from theorycheck.theory.documents import is_sheet
from theorycheck.theory.foreign import taking
from theorycheck.theory.setting_sources import SettingSource
from theorycheck.workflows.sources import (
    TheorySource,
    Values,
    load_setting,
    load_theory,
    optional_theory,
    read_setting,
)

if TYPE_CHECKING:
    from theorycheck.core.display import Displayable
    from theorycheck.models.interface import ModelSource
    from theorycheck.models.run import Run
    from theorycheck.report.record import Report
    from theorycheck.solver import Certification, Implication, Redundancy, Scaling, Solution
    from theorycheck.workflows.auditing import Audit
    from theorycheck.workflows.sweep import Sweep
    from theorycheck.workflows.sweep.grid import Grid


def check(
    setting: SettingSource = None,
    *,
    theory: TheorySource | None = None,
    overrides: Values = None,
    take: Mapping[str, str] | None = None,
) -> Check:
    """Does this choice of parameters meet the assumptions?

    With `take`, the setting is another program's config, and these of its keys give the symbols.
    """
    chosen = optional_theory(theory)
    if not take:
        with taking.advising(setting, chosen):
            loaded = load_setting(setting, theory=chosen, overrides=overrides)
        return theories.check(loaded)
    loaded = taking.taken_setting(setting, take, taking.theory_of(setting, chosen), overrides or {})
    result = theories.check(loaded)
    return replace(result, notes=(*filter(None, [loaded.about]), *result.notes))


def check_all(
    settings: str | Path | Iterable[SettingSource],
    *,
    theory: TheorySource | None = None,
    overrides: Values = None,
    take: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> Checks:
    """`check` for each row of a CSV file, or each of several settings. A bad one stops no other."""
    chosen = optional_theory(theory)

    def row(number: int, source: SettingSource) -> Row | Setting:
        try:
            if take:
                own = taking.theory_of(source, chosen)
                return taking.taken_setting(source, take, own, overrides or {})
            return load_setting(source, theory=chosen, overrides=overrides)
        except InputError as error:
            return Row(f"setting {number}", None, error=str(error))

    if isinstance(settings, str | Path) and (is_sheet(Path(settings)) or not take):
        with nullcontext() if take else taking.advising(settings, chosen):
            rows = theories.load_settings(settings, theory=chosen, overrides=overrides, take=take)
        return theories.check_all(rows, progress=progress)
    several = [settings] if isinstance(settings, Mapping | str | Path) else settings
    return theories.check_all([row(*pair) for pair in enumerate(several, 1)], progress=progress)


def solve(
    setting: SettingSource = None,
    *,
    theory: TheorySource | None = None,
    overrides: Values = None,
    minimize: str | Sequence[str] = (),
    all_conflicts: bool = False,
    also: str | Sequence[str] = (),
) -> Solution:
    """Can the symbols left open be chosen so that the assumptions hold, and `also` these?"""
    from theorycheck import solver
    from theorycheck.theory.clauses import assuming

    read = read_setting(setting, theory, overrides, constrained=False)
    return solver.solve(
        replace(read, theory=assuming(read.theory, also if isinstance(also, str) else [*also])),
        minimize=minimize,
        all_conflicts=all_conflicts,
    )


def prove(
    formula: str,
    setting: SettingSource = None,
    *,
    theory: TheorySource | None = None,
    overrides: Values = None,
    using: str | Iterable[str] | None = None,
    hints: str | Iterable[str] = (),
    seconds: float = 10,
    seed: int = 0,
) -> Implication:
    """Do the assumptions, or only those in `using`, imply this formula?

    It looks for a proof and for a counterexample, for so many `seconds` of work. `hints` are steps
    or invariants of your own, each of which is proved and then used.
    """
    from theorycheck.workflows import proving

    chosen = load_setting(setting, theory=theory, overrides=overrides)
    steps = [hints] if isinstance(hints, str) else list(hints)
    return proving.prove(formula, chosen, using=using, hints=steps, seconds=seconds, seed=seed)


def redundant(
    setting: SettingSource = None, *, theory: TheorySource | None = None, overrides: Values = None
) -> Redundancy:
    """Which assumptions do the others imply?"""
    from theorycheck import solver

    return solver.redundant(load_setting(setting, theory=theory, overrides=overrides))


def scaling(
    setting: SettingSource = None,
    *,
    grow: str,
    theory: TheorySource | None = None,
    overrides: Values = None,
) -> Scaling:
    """Which growth rates are allowed as `grow` tends to infinity? A value may be a rate."""
    from theorycheck import solver

    if overrides and overrides.get(grow) is not None:
        raise InputError(f"{grow} grows, so it cannot also be set.")
    chosen = load_setting(setting, theory=theory, overrides={**(overrides or {}), grow: None})
    return solver.scaling(chosen, grow=grow)


def certify(
    answer: Solution | Implication | Scaling | Redundancy | Report | Mapping[str, Any] | str | Path,
    *,
    theory: TheorySource | None = None,
) -> Certification:
    """Verify an answer of `solve`, `prove` or `scaling`, or a report's proofs, or their JSON."""
    from theorycheck.workflows import certifying

    saved = answer if isinstance(answer, Mapping | str | Path) else answer.to_json()
    return certifying.certify(saved, optional_theory(theory))


def simulate(
    setting: SettingSource = None,
    *,
    theory: TheorySource | None = None,
    overrides: Values = None,
    model: ModelSource = None,
    progress: Progress = silent,
) -> Run:
    """What does training do? With no model, the theory's own recurrences are run."""
    from theorycheck.models.loading import load_model

    chosen = load_setting(setting, theory=theory, overrides=overrides)
    return load_model(chosen.theory, model).simulate(chosen, progress=progress)


def audit(
    file: str | Path,
    setting: SettingSource = None,
    *,
    theory: TheorySource | None = None,
    overrides: Values = None,
    model: ModelSource = None,
    take: Mapping[str, str] | None = None,
) -> Audit:
    """Does a trajectory in an `.npz` or a log obey the claims? Default: the file's own setting.

    `take` has the column that gives a measurement, or the key that gives a symbol.
    """
    from theorycheck.workflows import auditing

    chosen = optional_theory(theory)
    return auditing.audit(file, setting, theory=chosen, overrides=overrides, model=model, take=take)


def run_sweep(
    setting: SettingSource,
    grid: Grid,
    *,
    out: str | Path,
    theory: TheorySource | None = None,
    overrides: Values = None,
    model: ModelSource = None,
    claims: bool = False,
    plots: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Sweep:
    """What happens across a grid? This resumes whatever `out` already holds."""
    from theorycheck.workflows.sweep import sweep

    base = load_setting(setting, theory=theory).with_values(overrides or {})
    return sweep(
        base, grid, out=out, model=model, claims=claims, plots=plots, jobs=jobs,
        scheduler=scheduler, progress=progress,
    )  # fmt: skip


def reproduce(
    figures: str | int | Iterable[str | int] = (),
    *,
    out: str | Path,
    theory: TheorySource = DEFAULT_THEORY,
    model: ModelSource = None,
    progress: Progress = silent,
) -> Displayable:
    """Draw the paper's figures with these numbers, or all."""
    from theorycheck.models.loading import load_model

    chosen = load_theory(theory)
    if (draw := load_model(chosen, model).reproduce) is None:
        raise InputError(f"The model of '{chosen.name}' has no figures to reproduce.")
    several = [figures] if isinstance(figures, str | int) else figures
    return draw(several, out=out, progress=progress)
