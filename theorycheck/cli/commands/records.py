"""The commands that write, draw and compare records."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import theorycheck as tc
from theorycheck.cli.options import JsonOption, ModelOption, SetOption, TheoryOption, assignments
from theorycheck.cli.output import emit, showing_progress
from theorycheck.core.cache import remembering
from theorycheck.core.display import Displayable, printable
from theorycheck.core.errors import InputError
from theorycheck.core.files import require_folder


def verify(
    settings: Annotated[
        list[str] | None,
        typer.Argument(help="Setting files or names. Default: the theory's examples."),
    ] = None,
    overrides: SetOption = None,
    theory: TheoryOption = None,
    model: ModelOption = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where report.html, .md and .json go.")
    ] = Path("reports/latest"),
    saved: Annotated[
        Path, typer.Option(metavar="DIR", help="Replay what `falsify` has saved here.")
    ] = Path("counterexamples"),
    cache: Annotated[
        bool, typer.Option(help="Compute again only what an edit can have changed.")
    ] = True,
    as_json: JsonOption = False,
) -> None:
    """Check, simulate and test every claim, as a report. Exits with 1 only on a surprise.

    Example: theorycheck verify fig4a --out my-report
    """
    require_folder(out)
    with showing_progress() as progress:
        report = tc.verify(
            *settings or (),
            theory=theory,
            overrides=assignments(overrides),
            model=model,
            saved=saved,
            cache=cache,
            progress=progress,
        )
    with remembering() if cache else nullcontext():
        report.write(out)
    _emit_report(report, out, as_json=as_json)
    raise typer.Exit(1 if report.surprises else 0)


def report(
    record: Annotated[
        Path, typer.Argument(help="A report.json that `verify` wrote, or its folder.")
    ],
    format: Annotated[
        str | None,
        typer.Option(metavar="VIEW", help="summary, html, markdown, findings, latex or json."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="With --format, a file. Without, a folder for all views."
        ),
    ] = None,
) -> None:
    """Draw a saved verification again, without recomputing it. By default, print its summary.

    Example: theorycheck report reports/latest/report.json --format findings --out findings.md
    """
    loaded = tc.Report.load(record)
    if out is None and format in (None, "summary"):
        emit(loaded, as_json=False)
    elif out is None:
        left = loaded.view(str(format)).encode()  # UTF-8, whatever the locale
        while left:  # an unbuffered stream may take only a part, and fail on the rest
            left = left[sys.stdout.buffer.write(left) :]
    elif format is None:
        loaded.write(out)
        _emit_report(loaded, out)
    elif format != "json" and out.resolve() in (record.resolve(), record.resolve() / "report.json"):
        raise InputError(f"--out {out} would overwrite the record. Choose another file.")
    else:
        loaded.save(out, format=format)


def _emit_report(written: Displayable, folder: Path, *, as_json: bool = False) -> None:
    """The place comes first, so that the output ends with the answer."""
    if not as_json:
        print(printable(f"The report is {folder / 'report.html'}."), end="\n\n")
    emit(written, as_json=as_json)


def diff(
    old: Annotated[Path, typer.Argument(help="The earlier report.json, or its folder.")],
    new: Annotated[Path, typer.Argument(help="The later one.")],
    as_json: JsonOption = False,
) -> None:
    """List the verdicts that changed between two records. Exits with 1 if any did.

    Example: theorycheck diff reports/example/report.json reports/latest/report.json
    """
    result = tc.diff(old, new)
    emit(result, as_json=as_json)
    raise typer.Exit(1 if result.changes else 0)
