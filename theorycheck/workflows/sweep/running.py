"""Run the cells of a grid that are not yet finished, and write the results."""

from collections.abc import Container, Sequence
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

from theorycheck.core.errors import InputError
from theorycheck.core.progress import Progress, silent
from theorycheck.core.workers import WorkerDiedError
from theorycheck.models.interface import Model, ModelSource
from theorycheck.models.loading import load_model, runs_itself
from theorycheck.models.recurrences.simulating import workable
from theorycheck.theory import Theory
from theorycheck.theory.setting import Setting
from theorycheck.theory.setting_sources import SettingSource, load_setting
from theorycheck.workflows.sweep import released
from theorycheck.workflows.sweep.cells import Cell, Job
from theorycheck.workflows.sweep.grid import Grid, read_grid
from theorycheck.workflows.sweep.identity import identity, model_identity
from theorycheck.workflows.sweep.journal import open_journal
from theorycheck.workflows.sweep.results import Sweep
from theorycheck.workflows.sweep.workers import compute


def sweep(
    setting: SettingSource,
    grid: Grid,
    *,
    out: str | Path,
    model: ModelSource = None,
    claims: bool = False,
    plots: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    batch_size: int | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Run the setting at every point of the grid, resuming whatever `out` already holds.

    The results do not depend on `jobs` (default: every core), `scheduler` or `batch_size`.
    """
    for name, value in (("jobs", jobs), ("batch_size", batch_size)):
        if value is not None and value < 1:
            raise InputError(f"{name} must be at least 1, not {value}.")
    # A setting need only be valid with a cell's values in it.
    base = setting if isinstance(setting, Setting) else load_setting(setting)
    axes = read_grid(grid, base)
    keys = [axis.name for axis in axes]
    needed = _needed(base.theory, model)
    base.require(n for n in base.open if n in needed and n not in (*keys, *base.theory.constants))
    loaded = load_model(base.theory, model)
    is_file = isinstance(model, str | Path) and Path(model).is_file()
    source = Path(str(model)).absolute() if is_file else model
    job = Job(base, source, claims, model_identity(loaded))
    points = [dict(zip(keys, v, strict=True)) for v in product(*(axis.values for axis in axes))]
    if len(points) == 1:
        jobs = 1
    run = partial(compute, job, jobs=jobs, scheduler=scheduler, batch_size=batch_size)

    def rerun(indices: Sequence[int]) -> dict[int, Cell]:
        cells: dict[int, Cell] = {}
        for batch in run({k: points[k] for k in indices}) if indices else ():
            cells |= {cell.index: cell for cell in batch}
            progress("Checking the finished cells", len(cells) / len(indices))
        return cells

    current = identity(base, axes, job.code, claims=claims)
    with open_journal(
        Path(out),
        current,
        translate=lambda held: released.translated(held, job, loaded, current),
        confirm=lambda cells: released.confirmed(cells, job, loaded, rerun),
    ) as journal:
        resumed = len(journal.cells)
        while left := {k: point for k, point in enumerate(points) if k not in journal.cells}:
            before = len(journal.cells)
            progress("Sweeping", before / len(points))
            try:
                with closing(run(left)) as batches:
                    for cells in batches:
                        _require_unedited(job, loaded)
                        journal.add(cells)
                        progress("Sweeping", len(journal.cells) / len(points))
            except WorkerDiedError as error:
                if len(journal.cells) == before:  # otherwise go on, with fresh workers
                    raise WorkerDiedError(
                        f"{error} {before} of {len(points)} cells are saved, and the same "
                        "command resumes. Fewer --jobs need less memory."
                    ) from None
        cells = [journal.cells[index] for index in range(len(points))]
        result = Sweep(base, axes, tuple(cells), Path(out), resumed, claims)
        result.write(plots=plots, progress=progress)
    return result


def _needed(theory: Theory, model: ModelSource) -> Container[str]:
    """What a run reads. An assumption on any other symbol that is left open is undecided."""
    if runs_itself(theory, model):
        return theory.signature.reached(workable(theory)[0])
    return theory.scalar_part.symbols


def _require_unedited(job: Job, model: Model) -> None:
    """Workers read a model's file for each batch, so an edit would mix two models' rows."""
    if isinstance(job.model, Path):
        latest = load_model(job.setting.theory, job.model)
        if latest.identity is not model.identity and model_identity(latest) != job.code:
            raise InputError(
                f"{job.model}, or a file that it imports, is not as it was when the sweep began. "
                "The finished cells are saved, and the earlier code resumes them."
            )
