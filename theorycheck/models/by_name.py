"""The log of any model: an array for each measurement, whose first axis is the step."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theorycheck.core.errors import InputError
from theorycheck.models import tables
from theorycheck.models.recording import Interpretation, Recording, View
from theorycheck.theory import Setting
from theorycheck.theory.claims import Claims, load_claims
from theorycheck.theory.evaluating.observation import Observation

_ABOUT_THE_RUN = ("schema", "setting", "result", "approximates")


def read_by_name(recording: Recording, setting: Setting) -> Interpretation:
    claims, count = load_claims(setting.theory), len(recording.step)
    table: dict[str, Any] = {"step": recording.step}
    for name in recording.names:
        if name != "step" and tables.is_relevant(name, claims):
            values = np.atleast_1d(recording.as_computed(name))
            if len(values) not in (1, count):
                raise InputError(
                    f"'{name}' has {len(values)} rows, and 'step' has {count}. Give it a row for "
                    "each step, or one row if it never changes."
                )
            table[name] = np.broadcast_to(values, (count, *values.shape[1:]))
            if not recording.has_gaps:
                tables.refuse_where(np.isnan(table[name]), table, f"'{name}' is NaN")
    for name in claims.measurements.keys() & table.keys() - {"step"}:
        if (rounding := recording.rounding(name)).any():
            table[f"±{name}"] = table.get(f"±{name}", 0) + rounding
    given = {name: ~np.isnan(values).reshape(count, -1).any(1) for name, values in table.items()}
    for name in [name for name in table if _is_fixed(name, claims) and given[name].any()]:
        first = table[name][given[name]][0]  # such a value is often logged once
        table[name] = np.where(np.isnan(table[name]), first, table[name])
        given[name] = given["step"]
    table = {name: values for name, values in table.items() if given[name].any()}
    if not table.keys() & claims.measurements.keys() - {"step"}:
        declared = ", ".join(claims.measurements) or "none"
        raise InputError(f"No array is named as one of the theory's measurements: {declared}.")
    tables.require_declared(table, table, claims)
    tables.require_clear_sums(table, claims, "run")
    unused = [
        n for n in (*recording.names, *recording.unused) if n not in (*given, *_ABOUT_THE_RUN)
    ]
    size = 1 + tables.BLOCK_ENTRIES // sum(values[0].size for values in table.values())

    def view(rows: NDArray[Any]) -> View:
        whole = {name: values for name, values in table.items() if given[name][rows].all()}
        unbroken = np.array_equal(recording.step[rows], np.arange(len(rows)))
        which = "all" if len(rows) == count else "the first" if unbroken else "its"

        def lacks(name: str) -> str:
            if name in (*whole, *claims.scopes, "time"):
                return ""
            return f"it has gaps in '{name}'" if name in given else f"it has no array '{name}'"

        def observe() -> Observation:
            chunks = np.split(rows, range(size, len(rows), size))
            return Observation(
                description=f"in {which} {len(rows):,} rows" if rows[1:].size else "in one row",
                blocks=(tables.as_block({k: v[at] for k, v in whole.items()}) for at in chunks),
                facts=tables.as_facts(whole, claims),
                approximates=recording.approximates,
            )

        return View(observe, lacks, unbroken)

    notes = [f"Not declared as measurements, so unused: {', '.join(unused)}."] * bool(unused)
    gaps = (f"{name} in {(~given[name]).sum():,}" for name in given if not given[name].all())
    notes += [f"Of {count:,} rows, some lack a value: {g}." for g in [", ".join(gaps)] if g]
    return Interpretation(tuple(map(view, _row_sets(claims, given, recording.step))), tuple(notes))


def _is_fixed(name: str, claims: Claims) -> bool:
    return name in claims.measurements and claims.measurements[name].fixed


def _row_sets(claims: Claims, given: Mapping[str, NDArray[Any]], step: NDArray[Any]) -> list[Any]:
    """For each claim the rows that have all it needs, and their unbroken start. The most first."""
    needs = [tables.measured_in(claim, claims) for claim in claims]
    facts = (replace(claims.as_printed, parts=parts) for parts in claims.granted.values())
    needs += [tables.measured_in(fact, claims) for fact in facts]
    found: dict[bytes, Any] = {}
    for needed in ([], *needs):
        rows = np.flatnonzero(np.all([given[n] for n in ("step", *needed) if n in given], axis=0))
        start = rows[np.cumprod(step[rows] == np.arange(len(rows))).astype(bool)]
        found |= {each.tobytes(): each for each in (rows, start) if len(each)}
    return sorted(found.values(), key=len, reverse=True)
