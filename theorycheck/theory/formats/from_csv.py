"""CSV as spreadsheets save it: a header of keys, then one setting a row.

The header shows the delimiter. The decimal mark is a point, unless the file's own numbers show that
it is a comma; a number such as 4,000 that could be read both ways is refused.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import takewhile

from theorycheck.core.errors import InputError, LimitError, suggestion
from theorycheck.formula import limits
from theorycheck.theory.formats.common import duplicate

_DELIMITERS = ",;\t"
_REMARKS = re.compile(r"_.*|(note|remark|comment|description)s?", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r'(?<![^,;\t|\n])"[^"]*"|"[^"\n]*"')  # only a whole cell may span lines
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|average|mean):?", re.IGNORECASE)
_FRACTIONAL = re.compile(r"[+-]?[0-9]++([.,])[0-9]++([eE][+-]?[0-9]++)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass(frozen=True)
class Sheet:
    header_line: int
    columns: tuple[str, ...]
    rows: tuple[tuple[int, list[str]], ...]
    """Each row's line and cells."""
    decimal_marks: frozenset[str]

    def for_keys(self, known: Collection[str]) -> "Sheet":
        """With columns of remarks named `about`, and a capitalised header put back as it was."""
        capitalised = not any(column[:1].islower() for column in self.columns if column.isascii())
        counts = Counter(key.lower() for key in known)
        folded = {key.lower(): key for key in known if counts[key.lower()] == 1}

        def key(column: str) -> str:
            if column in known:
                return column
            # Elsewhere case is meaning: N is not n, and Delta is not delta.
            if column.lower() in folded and (capitalised or (column.isupper() and column[1:])):
                return folded[column.lower()]
            return "about" if _REMARKS.fullmatch(column) else column

        columns = list(map(key, self.columns))
        for column, count in Counter(columns).items():
            if count > 1 and column not in ("", "about"):
                raise duplicate(column, self.header_line)
        return replace(self, columns=tuple(columns))

    def taking(self, take: Mapping[str, str], known: Collection[str]) -> "Sheet":
        """With the taken columns under their new names, and all but the known ones as remarks."""
        names = {column: name for name, column in take.items()}
        for name, column in take.items():
            if column not in self.columns:
                raise InputError(f"It has no column '{column}'. {suggestion(column, self.columns)}")
            if names[column] != name:
                raise InputError(f"'{column}' is taken twice. Use --set {name}={names[column]}.")
        kept = {column: column for column in (*known, "name") if column not in take} | names
        return replace(self, columns=tuple(kept.get(c, c and "about") for c in self.columns))

    @cached_property
    def _summaries(self) -> set[int]:
        """The identities of the last rows, as far back as each is labelled like a total."""
        last = takewhile(lambda row: _SUMMARY.fullmatch(row[1][0]), reversed(self.rows[1:]))
        return {id(cells) for _, cells in last}

    def require_no_summary(self, cells: list[str]) -> None:
        if id(cells) in self._summaries:
            raise InputError(
                f"A last row '{cells[0]}' looks like a spreadsheet's summary, and not a setting. "
                "Delete it, or give it another name."
            )

    def entries(self, cells: list[str]) -> dict[str, str]:
        """A row's cells that are not empty, by column."""
        self.require_no_summary(cells)
        named = max(index for index, column in enumerate(self.columns, 1) if column)
        if len(cells) < named or any(cells[named:]):
            raise InputError(
                f"The row has {len(cells)} cells, and the header {named}. "
                "Leave a cell empty for an open value, and quote one that holds a delimiter."
            )
        entries = {}
        for column, cell in zip(self.columns, cells, strict=False):
            if cell and not column:
                raise InputError(f"'{cell[:60]}' stands in a column with no name.")
            if cell:
                entries[column] = self.number(column, cell)
        return entries

    def number(self, column: str, cell: str) -> str:
        if not (found := _FRACTIONAL.fullmatch(cell)) or column in ("name", "about"):
            return cell
        if _GROUPED.fullmatch(cell) and self.decimal_marks != {found[1]}:
            whole, fraction = (
                cell.replace(found[1], ""),
                Decimal(cell.replace(",", ".")).normalize(),
            )
            plain = f"{fraction:f}" if cell.endswith("0") else f"{fraction:f}0"
            raise InputError(
                f"{column}: '{cell}' could be a decimal or {whole}. Write {whole}, or {plain}."
            )
        return cell.replace(",", ".")


def parse(text: str, most_rows: int = limits.ROWS) -> Sheet:
    lines = text.split("\n")
    # A delimiter inside quotes is only text.
    bare = _QUOTED.sub(lambda cell: re.sub("[,;\t|]", " ", cell[0]), text).split("\n")
    declared = re.match(r'\n*"?sep=(.)"?\n', text)
    start = _header_index(bare, declared[0].count("\n") if declared else 0)
    delimiter = declared[1] if declared else max(_DELIMITERS, key=bare[start].count)
    text = "\n" * start + "\n".join(lines[start:])  # blank lines keep the later ones' numbers
    if delimiter not in _DELIMITERS + "|":
        raise InputError("line 1: Separate the cells with commas, semicolons or tabs.")
    records = list(_records(text, delimiter, most_rows))
    if len(records) < 2:
        raise InputError("Expected a header of keys, and a row for each setting.")
    (line, columns), *rows = records
    if not columns[0] and "name" not in columns:
        columns[0] = "name"  # a data frame's index
    marks = {
        found[1]
        for _, cells in rows
        for cell in cells
        if (found := _FRACTIONAL.fullmatch(cell)) and not _GROUPED.fullmatch(cell)
    }
    if delimiter == ",":
        marks = marks or {"."}
    return Sheet(line, tuple(columns), tuple(rows), frozenset(marks))


def _header_index(lines: list[str], start: int) -> int:
    """The first line of several names, past any comments and titles; else the first of one."""
    single = None
    for index, line in enumerate(lines[start:], start):
        cells = [cell for cell in re.split("[,;\t|]", line) if cell.strip(' "')]
        if not cells or cells[0].lstrip(' "').startswith("#"):
            continue
        if len(cells) > 1:
            names = not any(re.match(r'[\s"]*[\d.[(]', cell) for cell in cells)
            return index if names or single is None else single
        single = index if single is None else single
    return single or 0


def _records(text: str, delimiter: str, most: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line, count = 1, 0
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not (cells[0].startswith("#") and not any(cells[1:])):
                if (count := count + 1) > most + 1:
                    raise LimitError(f"The file has more rows than the limit of {most:,}.")
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: Not valid CSV: {error}. Check its quotes.") from None
