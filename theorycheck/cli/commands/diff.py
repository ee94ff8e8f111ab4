from pathlib import Path
from typing import Annotated

import typer

from theorycheck.cli.options import JsonOption
from theorycheck.cli.output import emit


def diff(
    old: Annotated[Path, typer.Argument(help="The earlier report.json, or its folder.")],
    new: Annotated[Path, typer.Argument(help="The later one.")],
    as_json: JsonOption = False,
) -> None:
    """List the verdicts that changed between two records. Exits with 1 if any did.

    Example: theorycheck diff reports/example/report.json reports/latest/report.json
    """
    from theorycheck.report import comparing

    result = comparing.diff(old, new)
    emit(result, as_json=as_json)
    raise typer.Exit(1 if result.changes else 0)
