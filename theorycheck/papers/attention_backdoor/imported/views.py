"""Which claims a file can feed, by the arrays that it has and the rows that are adjacent."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from theorycheck import Setting
from theorycheck.models import Block, Interpretation, Observation, Recording, View

from ..measuring.good_run import ADVANCE, GoodRun, advance_constants
from ..measuring.scopes import SCOPES
from ..measuring.stages import Drawn
from ..training import Parameters
from ..training.blocks import BLOCK_ELEMENTS
from .layout import Recorded, recorded
from .rows import ARITHMETIC, RecordedHead, Rows, stored_error

# What each measurement needs besides one row of the required arrays. No file feeds any other.
_NEEDS = {
    name: needs.split()
    for needs, names in {
        "": "step time c sample token y c1 c2 C_prime sample_count step_size best_error s s_R "
        "s_P s_I s_max s_R_max logit o_R_max o_P least_lead gap_R gap_P lam_now lam_other lt_now "
        "lam_size rho_size",
        "scores": "g g_R g_P g_I g_best g_mean D D_R_max margin w w_max w_min w_min_clean "
        "w_min_other",
        "noise": "norm_min norm_max cross_max signal_max x_norm X_norm own x_d x_signal x_trigger "
        "lean_signal lean_trigger pull pull_P overlap overlap_P d_norm total_signal total_trigger "
        "total_noise o o_signal o_noise o_noise_P p_norm",
        "head": "nu_norm",
        "head noise": "curvature",
        "step": "drho dlam dlt drho_top drho_sample drho_size dlam_size rho lam lt rho_size_next "
        "drho_sum dlam_sum s_next growth",
        "step noise": "z z_max z_min z_top z_P grad_norm",
        "step noise scores": "loss_change",
    }.items()
    for name in names.split()
}
_REASONS = {
    "scores": "it needs 'tokens' and 'nu', or 'scores'",
    "noise": "it needs the noise, from 'tokens'",
    "head": "it needs 'tokens' and 'nu'",
    "step": "it needs two rows that are one step apart, and differ by more than their rounding",
}
_VISIBLE = 20  # how many times its rounding error a step must be, to be worth testing


def read(recording: Recording, setting: Setting) -> Interpretation:
    numbers = setting.numbers()
    run = recorded(recording, Parameters.from_numbers(numbers))
    drawn = Drawn(run.data, GoodRun(run.data, numbers["delta"]), setting)
    head = RecordedHead(run, drawn.noise)
    held = {"scores": run.scores is not None, "noise": run.has_noise, "head": run.head_norm}
    scopes = [name for name in SCOPES if not name.startswith("test_")]

    def view(rows: Any, *kinds: str, unbroken: bool = False) -> View:
        has = {*kinds, *(kind for kind, present in held.items() if present)}

        def lacks(name: str) -> str:
            if name not in _NEEDS:
                return "" if name in scopes else f"a saved run does not give '{name}'"
            return next((_REASONS[need] for need in _NEEDS[name] if need not in has), "")

        return View(
            partial(_observe, run, drawn, head, rows, stepping=bool(kinds)), lacks, unbroken
        )

    steps = _adjacent(run)
    first = steps[(steps == np.arange(len(steps))) & (steps < recording.unbroken)]
    views = [view(np.arange(len(run.step)))]
    views += [view(steps, "step")] if steps.size else []
    views += [view(first, "step", unbroken=True)] if first.size else []
    return Interpretation(tuple(views), run.notes, tuple(_contradictions(run)))


def _contradictions(run: Recorded) -> Iterator[str]:
    """Lemma A.6's updates tie λ to ρ whatever the scores are, so this needs no tokens."""
    change, data = run.rho - run.rho[0], run.data
    gap = np.abs(run.signals - run.signals[0] - data.signal_coefficients(change))
    each = stored_error(run, slice(None)) * (ARITHMETIC + run.step)
    wrong = gap > np.outer(each, 1 + data.signal_coefficients(np.ones(data.noisy.shape)))
    for name, claim, columns in (("lambda", "A.6.lam", 0), ("lambda_tilde", "A.6.lt", 2)):
        rows = np.flatnonzero(wrong[:, columns : columns + 2].any(axis=1))
        if rows.size and (run.tracks_triggers or name == "lambda"):
            yield (
                f"By step {run.step[rows[0]]:g}, '{name}' has not moved as the sum of 'rho' over "
                f"the tokens that carry its signal, so the run breaks {claim} or A.6.rho."
            )


def _adjacent(run: Recorded) -> Any:
    """The rows whose next row is the next step, if rounding leaves that step visible."""
    if (run.step % 1).any():  # the checkpoints of a flow
        return np.empty(0, dtype=np.intp)
    rows = np.flatnonzero(np.diff(run.step) == 1)
    change = np.abs(run.rho[rows + 1] - run.rho[rows]).max(axis=(1, 2), initial=0)
    usual = np.abs(run.rho[rows]).max(axis=(1, 2), initial=0) / (run.step[rows] + 1)
    return rows[np.maximum(change, usual) >= _VISIBLE * stored_error(run, rows)]


def _observe(
    run: Recorded, drawn: Drawn, head: RecordedHead, rows: Any, *, stepping: bool
) -> Observation:
    size = 1 + BLOCK_ELEMENTS // run.data.noisy.size
    chunks = np.split(rows, range(size, len(rows), size))
    blocks = (_block(run, drawn.block(Rows(head, run, at, at + stepping))) for at in chunks)
    advance = {ADVANCE: advance_constants(drawn.parameters, drawn.noise.delta)}

    def facts(scope: str, name: str) -> Any:
        unknown = "noise" in _NEEDS.get(name, ()) and not run.has_noise
        return np.nan if unknown else drawn.facts(scope, name)  # NaN leaves a premise undecided

    return Observation(
        description=f"{'over' if stepping else 'in'} {len(rows):,} of the file's "
        + ("steps" if stepping else "rows"),
        blocks=blocks,
        facts=facts,
        readings=drawn.noise.readings() if run.has_noise else advance,
        bounds=lambda: drawn.bounds if run.has_noise else {},
        approximates="path" if (run.step % 1).any() else "nothing",
    )


def _block(run: Recorded, measure: Block) -> Block:
    def block(scope: str, name: str) -> Any:
        if name.startswith("±"):  # every number also carries the rounding of the user's code
            error = ARITHMETIC * run.precision * np.abs(measure(scope, name[1:]))
            with suppress(KeyError):
                error = error + measure(scope, name)
            return error
        untracked = scope == "pp" and name in ("rho", "drho") and not run.tracks_triggers
        return measure(scope, name) * np.nan if untracked else measure(scope, name)

    return block
