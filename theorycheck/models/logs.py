"""A training log in text: CSV, JSON lines, or JSON such as `trainer_state.json`.

Loggers write a row whenever they have something to say, so a step may have several rows and a row
may lack a value. Rows of one step are joined, and a gap becomes NaN. They also print few digits,
and a failure must exceed that rounding.
"""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theorycheck.core.document import counted
from theorycheck.core.errors import InputError, LimitError, located, shown, suggestion
from theorycheck.models.recording import Recording
from theorycheck.theory.documents import is_sheet, read_text
from theorycheck.theory.foreign.configs import Config, dotted, flat, from_json
from theorycheck.theory.foreign.guessing import advice
from theorycheck.theory.formats import from_csv
from theorycheck.theory.formats.common import NUMBER

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".log", ".txt")
BYTES, ROWS = 100_000_000, 1_000_000
ROW = "row"
"""A log with no step has this column too, which counts from 0."""
_GAPS = ("", "nan", "null", "none", "na", "n/a", "#n/a")
_WORDS = {"true": "1", "false": "0", "inf": "inf", "infinity": "inf"}
_WORDS |= {"-inf": "-inf", "-infinity": "-inf"}
Row = tuple[str, Mapping[str, Any]]
"""Where it stands in the file, and its cells."""


class Sheet:
    """The rows of a log, and whatever the file says once, beside them."""

    def __init__(self, path: Path) -> None:
        text = read_text(path, BYTES)
        beside: dict[str, Any] = {}
        self.cell: Callable[[str, str], str] = lambda column, cell: cell
        self.rows: list[Row]
        if is_sheet(path):
            sheet = from_csv.parse(text, ROWS)
            self.rows, self.cell = list(_of_csv(sheet)), sheet.number
        else:
            records, beside = _of_json(text)
            self.rows = [(place, dict(flat(record))) for place, record in records]
        if not any("step" in cells or ROW in cells for _, cells in self.rows):
            self.rows = [(at, {**cells, ROW: str(k)}) for k, (at, cells) in enumerate(self.rows)]
        self.beside = Config(beside)
        self.columns = tuple({column: 0 for _, cells in self.rows for column in cells})

    def require(self, key: str) -> str:
        """The column that a key names."""
        if (column := key if key in self.columns else dotted(key)) not in self.columns:
            raise InputError(f"It has no column '{shown(key)}'. {suggestion(key, self.columns)}")
        return column

    def numbers(self, row: Row, column: str) -> Any:
        """A decimal's text, nested lists of those, or None for a gap."""
        place, cells = row
        try:
            return self._numbers(column, cells.get(column))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def _numbers(self, column: str, cell: Any) -> Any:
        if isinstance(cell, list):
            return [self._numbers(column, item) or "nan" for item in cell]
        if (word := str(cell).strip().lower()) in _GAPS:
            return None
        if not (word in _WORDS or NUMBER.fullmatch(word := self.cell(column, word))):
            raise InputError(f"{column} is {shown(cell)}, which is not a number.")
        return _WORDS.get(word, word)

    def constant(self, key: str) -> Any:
        """A value for the whole run, such as a step size that every row repeats."""
        if key in self.beside:
            return self.beside.number(key)
        column = self.require(key)
        values = [v for row in self.rows if (v := self.numbers(row, column)) is not None]
        other = next((v for v in values if not _same(v, values[0])), None)
        if other or not values:
            how = f"changes from {shown(values[0])} to {shown(other)}" if other else "is empty"
            raise InputError(f"A symbol has one value, and the column '{key}' {how}.")
        return values[0]


def _same(one: Any, other: Any) -> bool:
    return one == other or (type(one) is type(other) is str and float(one) == float(other))


def _of_csv(sheet: from_csv.Sheet) -> Iterator[Row]:
    for line, cells in sheet.rows:
        if any(cells[len(sheet.columns) :]):
            raise InputError(f"line {line}: The row has more cells than the header.")
        if tuple(cells) != sheet.columns:  # a resumed run writes its header again
            with located(f"line {line}"):
                sheet.require_no_summary(cells)
            yield f"line {line}", dict(zip(sheet.columns, cells, strict=False))
    sheet.for_keys(sheet.columns)  # no column may come twice


def _of_json(text: str) -> tuple[list[tuple[str, Any]], dict[str, Any]]:
    try:
        content = from_json(text)
    except (ValueError, RecursionError) as error:
        if "Extra data" not in str(error):
            raise InputError(f"This is not JSON, CSV or an .npz: {error}.") from None
        return list(_of_lines(text)), {}
    beside = content if isinstance(content, dict) else {"": content}
    lists = {key: value for key, value in beside.items() if isinstance(value, list) and value}
    tables = [key for key, items in lists.items() if all(isinstance(x, dict) for x in items)]
    if tables:
        key = max(tables, key=lambda key: len(lists[key]))
        records, lists = lists[key], {key: []}
    elif len(set(map(len, lists.values()))) > 1:
        raise InputError(f"Its lists have different lengths: {', '.join(lists)}.")
    else:  # a list for each column, or else a single row
        rows = zip(*lists.values(), strict=True)
        records = [dict(zip(lists, row, strict=True)) for row in rows] or [beside]
    rest = {key: value for key, value in beside.items() if key not in lists}
    return [(f"entry {place}", record) for place, record in enumerate(records, 1)], rest


def _of_lines(text: str) -> Iterator[tuple[str, Any]]:
    if text.count("\n") > ROWS:
        raise LimitError(f"The file has more rows than the limit of {ROWS:,}.")
    for number, line in enumerate(text.split("\n"), 1):
        try:
            record = from_json(line) if line.strip() else {}
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"line {number}: Expected one JSON object. Was the line cut short?")
        yield f"line {number}", record


class Log(Recording):
    has_gaps = True

    def __init__(self, sheet: Sheet, take: Mapping[str, str], wanted: Mapping[str, str]) -> None:
        """`wanted` has the names that anything could ask for, with their descriptions."""
        columns = {name: name for name in sheet.columns if name in wanted}
        columns |= {name: sheet.require(key) for name, key in take.items()}
        if "step" not in columns or len(columns) < 2:
            lacking = "the step" if "step" not in columns else "a measurement"
            missing = {name: about for name, about in wanted.items() if name not in columns}
            free = [column for column in sheet.columns if column not in columns.values()]
            raise InputError(f"No column is named as {lacking}. {advice(missing, free)}")
        rows = _joined(sheet, columns)
        typed = {name: _column(name, [row.get(name) for row in rows]) for name in columns}
        self._file = {name: cells.astype(float) for name, cells in typed.items()}
        self._keys = {}
        self._errors = cache(lambda name: _rounding(typed[name]))
        self.names, self.step = tuple(columns), self._file["step"]
        self.unused = tuple(c for c in sheet.columns if c not in (*columns.values(), ROW))
        self.notes = tuple(_not_numbers(sheet, columns))
        if self.step.ndim != 1 or not np.isfinite(self.step).all() or self.step[0] < 0:
            raise InputError(f"'{columns['step']}' must be one number in each row, 0 or more.")

    def rounding(self, name: str) -> NDArray[Any]:
        return self._errors(name)


def _not_numbers(sheet: Sheet, columns: Mapping[str, str]) -> Iterator[str]:
    """Some loggers write NaN for a gap, and all write it for a run that has diverged."""
    for name, column in columns.items():
        if places := [at for at, cells in sheet.rows if str(cells.get(column)).lower() == "nan"]:
            yield (
                f"{name} is NaN in {counted(len(places), 'row')}, first at {places[0]}. Those were "
                "left out as gaps. Did the run diverge?"
            )


def _joined(sheet: Sheet, columns: Mapping[str, str]) -> list[dict[str, Any]]:
    """In the order of the steps. A second value at one step, as after a restart, is a new row."""
    rows: list[dict[str, Any]] = []
    latest: dict[float, dict[str, Any]] = {}
    for row in sheet.rows:
        cells = {name: sheet.numbers(row, column) for name, column in columns.items()}
        step = cells.pop("step")
        if not (given := {name: cell for name, cell in cells.items() if cell is not None}):
            continue
        if not isinstance(step, str):
            raise InputError(f"{row[0]}: It gives {min(given)}, and no {columns['step']}.")
        known = latest.get(float(step))
        if known is None or not all(_same(known.get(k, cell), cell) for k, cell in given.items()):
            rows.append(known := {"step": step})
        known |= given
        latest[float(step)] = known
    if not rows:
        raise InputError(f"No row has a value for {', '.join(columns.keys() - {'step'})}.")
    return sorted(rows, key=lambda row: float(row["step"]))


def _column(name: str, cells: list[Any]) -> NDArray[np.str_]:
    try:
        gap = np.full(np.shape(next(filter(None, cells), "")), "nan").tolist()
        return np.array([cell or gap for cell in cells], dtype=str)
    except ValueError:
        raise InputError(f"'{name}' does not have the same shape in every row.") from None


def _rounding(typed: NDArray[np.str_]) -> NDArray[Any]:
    """Half a unit in the last place. Whether decimals or digits were fixed, the longest shows."""
    values = typed.astype(float)
    finite = np.isfinite(values)
    if not (values[finite] % 1).any():
        return np.zeros_like(values)
    decimals = [Decimal(text).as_tuple() for text in typed[finite & (values != 0)]]
    place = min(int(decimal.exponent) for decimal in decimals)
    digits = max(len(decimal.digits) for decimal in decimals)
    with np.errstate(all="ignore"):
        leading = np.floor(np.log10(np.abs(np.where(finite, values, 0))))
    return np.asarray(10.0 ** np.maximum(leading + 1 - digits, place) / 2)
