"""The commands that explain a theory, and start one."""

from pathlib import Path
from typing import Annotated

import typer

import theorycheck as tc
from theorycheck.cli.options import JsonOption, ModelOption, TheoryOption
from theorycheck.cli.output import emit


def show(
    id: Annotated[
        str | None,
        typer.Argument(help="A clause, a claim, a group of either, a setting or a theory."),
    ] = None,
    theory: TheoryOption = None,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what is shipped, or explain one thing as it was read, to hold against the paper.

    Example: theorycheck show eq8
    """
    emit(tc.show(id, theory=theory, model=model), as_json=as_json)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
    theory: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="THEORY",
            help="The shipped theory to copy, or `descent` for one with a model.py to edit.",
        ),
    ] = "novikoff",
    as_json: JsonOption = False,
) -> None:
    """Start a new theory from a copy of a working one. No file is overwritten.

    Example: theorycheck init my-paper
    """
    emit(tc.init(folder, theory=theory), as_json=as_json)


def import_(
    paper: Annotated[Path, typer.Argument(metavar="PAPER.tex", help="The paper's main file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where theory.toml goes.")] = Path(
        "draft"
    ),
    as_json: JsonOption = False,
) -> None:
    """Draft a theory from a paper's LaTeX. Importing again keeps your edits.

    Example: theorycheck import paper/main.tex --out draft
    """
    emit(tc.import_paper(paper, out=out), as_json=as_json)
