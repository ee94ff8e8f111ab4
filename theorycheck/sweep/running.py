"""Run the cells of a grid that are not yet finished, and write the results."""

import hashlib
from contextlib import closing
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from theorycheck.errors import InputError
from theorycheck.model import Model, ModelSource, load_model
from theorycheck.progress import Progress, silent
from theorycheck.sweep.cells import Job
from theorycheck.sweep.grid import Axis, Grid, read_grid
from theorycheck.sweep.journal import open_journal
from theorycheck.sweep.results import Sweep
from theorycheck.sweep.workers import WorkerDiedError, compute
from theorycheck.theory.setting import Setting, SettingSource, load_setting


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
    base.require(name for name in base.open if name not in (*keys, *base.theory.constants))
    loaded = load_model(base.theory, model)
    is_file = isinstance(model, str | Path) and Path(model).is_file()
    job = Job(base, Path(str(model)).absolute() if is_file else model, claims)
    points = [dict(zip(keys, v, strict=True)) for v in product(*(axis.values for axis in axes))]
    if len(points) == 1:
        jobs = 1

    with open_journal(Path(out), _identity(job, loaded, axes)) as journal:
        resumed = len(journal.cells)
        while left := {k: point for k, point in enumerate(points) if k not in journal.cells}:
            before = len(journal.cells)
            progress("Sweeping", before / len(points))
            batches = compute(job, left, jobs=jobs, scheduler=scheduler, batch_size=batch_size)
            try:
                with closing(batches):
                    for cells in batches:
                        journal.add(cells)
                        progress("Sweeping", len(journal.cells) / len(points))
            except WorkerDiedError as error:
                if len(journal.cells) == before:  # otherwise go on, with fresh workers
                    raise WorkerDiedError(
                        f"{error} {before} of {len(points)} cells are saved, and the same "
                        "command resumes."
                    ) from None
        cells = [journal.cells[index] for index in range(len(points))]
        result = Sweep(base, axes, tuple(cells), Path(out), resumed, claims)
        result.write(plots=plots, progress=progress)
    return result


def _identity(job: Job, model: Model, axes: tuple[Axis, ...]) -> dict[str, Any]:
    """All that a cell's result depends on."""
    swept = {axis.name for axis in axes}
    if isinstance(job.model, Path):
        source = hashlib.sha256(job.model.read_bytes()).hexdigest()
    else:
        source = f"{model.simulate.__module__}.{getattr(model.simulate, '__qualname__', '')}"
    return {
        "version": version("theorycheck"),
        "theory": [job.setting.theory.name, job.setting.theory.digest],
        "model": source,
        "setting": {key: v for key, v in job.setting.to_json().items() if key not in swept},
        "grid": [[axis.name, *axis.values] for axis in axes],
        "choice of claims": job.claims,
    }
