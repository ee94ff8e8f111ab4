"""The record of a verification: plain JSON, from which every view is drawn."""

import html
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from theorycheck.core.display import Block, Displayable
from theorycheck.core.document import Document, Paragraph, figures
from theorycheck.core.errors import InputError, located, one_of
from theorycheck.core.files import read_json, write_files
from theorycheck.report import counterexamples
from theorycheck.report.lookup import Lookup
from theorycheck.report.plots import own_plots
from theorycheck.report.schema import SCHEMA, Record

__all__ = ["FORMATS", "SCHEMA", "Report"]

FORMATS = ("summary", "html", "markdown", "findings", "latex", "json")
_FILES = {"report.json": "json", "report.md": "markdown", "report.html": "html"}


@dataclass(frozen=True)
class Report(Displayable):
    """docs/reference/record.md lists the keys of `record`."""

    record: Record = field(repr=False)

    @classmethod
    def load(cls, path: str | Path) -> "Report":
        """Read a saved record, or the report.json in a folder."""
        from theorycheck.report.validating import validate

        with located(str(path)):
            file = Path(path) / "report.json" if Path(path).is_dir() else Path(path)
            return cls(validate(read_json(file, "Give the report.json that `verify` wrote.")))

    @property
    def surprises(self) -> tuple[str, ...]:
        return tuple(self.record["surprises"])

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(cast(Record, self.to_json()))

    @cached_property
    def _document(self) -> Document:
        from theorycheck.report.pages import full_report

        return full_report(self._lookup)

    def blocks(self) -> Iterator[Block]:
        from theorycheck.report.sections.answers import closing

        for place, node in enumerate(closing(self._lookup)):
            if place and isinstance(node, Paragraph):
                yield ""
            yield node

    def to_json(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(self.record, allow_nan=False)))

    def view(self, format: str) -> str:
        """The text of one view, from `FORMATS`."""
        if one_of(format, FORMATS) == "summary":
            return f"{self}\n"
        if format == "json":
            return json.dumps(self.record, allow_nan=False, ensure_ascii=False) + "\n"
        from theorycheck.report import as_html, as_latex, as_markdown, pages

        if format == "latex":
            return as_latex.to_latex(pages.note(self._lookup))
        if format == "findings":
            return as_markdown.to_markdown(pages.findings_page(self._lookup))
        return (as_html.to_html if format == "html" else as_markdown.to_markdown)(self._document)

    def write(self, folder: str | Path) -> None:
        """Write report.json, report.md and report.html, replacing none until all are drafted."""
        self._write(Path(folder), _FILES)

    def save(self, path: str | Path, *, format: str) -> None:
        """Write one view, and beside it the plots and counterexamples that it points to."""
        self._write(Path(path).parent, {Path(path).name: format})

    def _write(self, folder: Path, formats: Mapping[str, str]) -> None:
        from theorycheck.report.as_markdown import figure_path

        contents = {name: self.view(format) for name, format in formats.items()}
        if "markdown" in formats.values():
            contents |= {figure_path(f): f.svg + "\n" for f in figures(self._document.body)}
        if set(formats.values()) - {"summary", "json"}:
            contents |= counterexamples.files(self._lookup)
        if blocked := next((name for name in contents if (folder / name).is_dir()), None):
            raise InputError(f"Cannot write {folder / blocked}: it is a folder.")
        pages = [folder / name for name, format in formats.items() if format == "markdown"]
        earlier = {plot for page in pages for plot in own_plots(page)}
        write_files({folder / name: content for name, content in contents.items()})
        for plot in earlier - {folder / name for name in contents}:
            plot.unlink(missing_ok=True)

    def _repr_html_(self) -> str:
        """The whole page, in a frame that keeps its styles out of the notebook's."""
        # Such a frame would otherwise resolve `#claim` against the notebook's address.
        page = self.view("html").replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="Verification report" sandbox="allow-scripts" '
            f'srcdoc="{html.escape(page)}" style="width:100%;height:44rem;border:0"></iframe>'
        )
