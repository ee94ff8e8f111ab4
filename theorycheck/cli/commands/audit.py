from pathlib import Path
from typing import Annotated

import typer

from theorycheck.cli.options import (
    JsonOption,
    ModelOption,
    SetOption,
    TakeOption,
    TheoryOption,
    assignments,
    taken,
)
from theorycheck.cli.output import emit


def audit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An .npz, or a log in CSV or JSON.")],
    setting: Annotated[
        str | None, typer.Argument(help="A file or a shipped name. Default: the one in an .npz.")
    ] = None,
    overrides: SetOption = None,
    take: TakeOption = None,
    theory: TheoryOption = None,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Does a run of your own training code obey the claims? Exits with 1 only on a surprise.

    Example: theorycheck audit run.npz fig4a --set eta=0.01
    """
    from theorycheck.workflows import auditing

    values = assignments(overrides)
    result = auditing.audit(
        file, setting, theory=theory, overrides=values, model=model, take=taken(take)
    )
    emit(result, as_json=as_json)
    raise typer.Exit(1 if result.surprises else 0)
