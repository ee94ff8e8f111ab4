"""Many settings, as the rows of a CSV file. A bad row never stops the others."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.errors import InputError, located
from theorycheck.core.progress import Progress, silent
from theorycheck.core.verdict import Outcome
from theorycheck.theory import catalog, documents
from theorycheck.theory.checking import check
from theorycheck.theory.results import Check
from theorycheck.theory.setting import Setting
from theorycheck.theory.setting_sources import load_setting, settings_in_sheet
from theorycheck.theory.theory import Theory

_WORTH_WORKERS = 500  # rows


@dataclass(frozen=True)
class Row:
    """A setting, or else the reason why its row describes none."""

    name: str
    line: int | None
    setting: Setting | None = None
    error: str = ""


@dataclass(frozen=True)
class RowCheck:
    name: str
    line: int | None
    check: Check | None = None
    error: str = ""

    @property
    def outcome(self) -> str:
        """The check's outcome, or `error`."""
        return self.check.outcome if self.check else "error"

    @property
    def reason(self) -> str:
        if not self.check:
            return self.error
        outcome = self.check.outcome
        ids = [clause.id for clause in self.check.clauses if clause.outcome is outcome]
        return ", ".join(ids) if ids and outcome != "holds" else " ".join(self.check.notes)

    def to_json(self) -> dict[str, Any]:
        found = self.check.to_json() if self.check else {"outcome": "error", "error": self.error}
        return {"setting": self.name, "line": self.line} | found


@dataclass(frozen=True)
class Checks(Displayable):
    rows: tuple[RowCheck, ...]

    @property
    def outcome(self) -> Outcome:
        """Whether all the settings meet the assumptions. A row with an error is undecided."""
        return Outcome.of_all(r.check.outcome if r.check else Outcome.UNDECIDED for r in self.rows)

    @property
    def errors(self) -> tuple[RowCheck, ...]:
        return tuple(row for row in self.rows if not row.check)

    def blocks(self) -> Iterator[Block]:
        counts = Counter(row.outcome for row in self.rows)
        tally = ", ".join(f"{outcome} {count}" for outcome, count in counts.items())
        yield Heading(f"{len(self.rows)} setting{'s' * (len(self.rows) != 1)}: {tally}")
        rows = [(str(r.line or "–"), r.name, r.outcome, r.reason) for r in self.rows]
        yield Table(("line", "setting", "outcome", "why"), rows)

    def to_json(self) -> dict[str, Any]:
        return {"schema": 1, "outcome": self.outcome, "rows": [r.to_json() for r in self.rows]}


def load_settings(
    source: str | Path,
    *,
    theory: Theory | str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    take: Mapping[str, str] | None = None,
) -> tuple[Row, ...]:
    """Every row of a CSV file, with `overrides` applied to each. Any other file is one row."""
    path = catalog.locate("setting", source)
    if not documents.is_sheet(path):
        setting = load_setting(source, theory=theory, overrides=overrides)
        return (Row(setting.name, None, setting),)
    with located(str(source)):
        return tuple(
            Row(name, line, found)
            if isinstance(found, Setting)
            else Row(name, line, error=str(found))
            for name, line, found in settings_in_sheet(path, theory, overrides or {}, take)
        )


def check_all(settings: Iterable[Row | Setting], *, progress: Progress = silent) -> Checks:
    """Check each setting, and keep any input error as that setting's result."""
    rows = [item if isinstance(item, Row) else Row(item.name, None, item) for item in settings]
    if not rows:
        raise InputError("There is no setting to check.")
    results: list[RowCheck] = []
    for row, found in zip(rows, _checked(rows), strict=True):
        own = replace(found.check, setting=row.setting) if found.check and row.setting else None
        results.append(replace(found, check=own))
        progress("Checking", len(results) / len(rows))
    return Checks(tuple(results))


def _checked(rows: list[Row]) -> Iterator[RowCheck]:
    if len(rows) >= _WORTH_WORKERS:
        from theorycheck.core.workers import local_workers, worker_count

        if worker_count() > 1:
            with local_workers(worker_count()) as pool:
                yield from pool.map(_check_row, rows, chunksize=_WORTH_WORKERS // 5)
            return
    yield from map(_check_row, rows)


def _check_row(row: Row) -> RowCheck:
    """Without the setting, which would bring its whole theory back from a worker."""
    try:
        found = replace(check(row.setting), setting=cast(Setting, None)) if row.setting else None
        return RowCheck(row.name, row.line, found, row.error)
    except InputError as error:
        return RowCheck(row.name, row.line, error=str(error))
