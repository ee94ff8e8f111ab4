"""The commands that attack claims."""

from pathlib import Path
from typing import Annotated

import typer

import theorycheck as tc
from theorycheck.cli.options import JsonOption, ModelOption, TheoryOption
from theorycheck.cli.output import emit, finish, showing_progress
from theorycheck.core import DEFAULT_THEORY

ClaimsArgument = Annotated[list[str] | None, typer.Argument(help="Claims' ids. Default: all.")]


def falsify(
    claims: ClaimsArgument = None,
    theory: TheoryOption = None,
    model: ModelOption = None,
    seed: Annotated[int, typer.Option(help="Another seed tries other cases.")] = 0,
    budget: Annotated[int | None, typer.Option(help="Cases for each claim. Default: 150.")] = None,
    recorded: Annotated[
        bool, typer.Option(help="Also replay the counterexamples kept with the theory.")
    ] = True,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where counterexamples are saved.")
    ] = Path("counterexamples"),
    as_json: JsonOption = False,
) -> None:
    """Is there a counterexample to a claim? Exits with 1 only on a surprise.

    Example: theorycheck falsify eq8 --seed 1
    """
    with showing_progress() as progress:
        result = tc.falsify(
            claims or (),
            theory=theory or DEFAULT_THEORY,
            model=model,
            seed=seed,
            budget=budget,
            recorded=recorded,
            out=out,
            progress=progress,
        )
    emit(result, as_json=as_json)
    raise typer.Exit(1 if result.surprises else 0)


def replay(
    example: Annotated[
        str,
        typer.Argument(help="A saved counterexample, or the id of a claim with a recorded one."),
    ],
    theory: TheoryOption = None,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compute a counterexample again. Exits with 0 if it still refutes its claim, else 1.

    Example: theorycheck replay eq8
    """
    verdict = tc.replay(example, theory=theory, model=model)
    emit(verdict, as_json=as_json)
    raise typer.Exit(0 if verdict.refutes else 1)


def mutate(
    claims: ClaimsArgument = None,
    theory: TheoryOption = None,
    model: ModelOption = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed tries other cases.")] = 0,
    budget: Annotated[int, typer.Option(min=1, help="Cases for each claim.")] = 80,
    as_json: JsonOption = False,
) -> None:
    """Can each check fail? Exits with 1 if a mutant is both refuted and proved.

    Example: theorycheck mutate CS.cr
    """
    with showing_progress() as progress:
        result = tc.mutate(
            claims or (),
            theory=theory or DEFAULT_THEORY,
            model=model,
            seed=seed,
            budget=budget,
            progress=progress,
        )
    emit(result, as_json=as_json)
    raise typer.Exit(1 if result.count("unsound") else 0)


def proofs(
    ids: Annotated[list[str] | None, typer.Argument(help="Proofs to show. Default: all.")] = None,
    theory: TheoryOption = None,
    seconds: Annotated[float, typer.Option(help="Of search, for each step.")] = 20,
    save: Annotated[bool, typer.Option(help="Keep the certificates beside the theory.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Are the proofs that the theory writes out complete? Exits with 3 if a step is open.

    Example: theorycheck proofs descent.span
    """
    with showing_progress() as progress:
        result = tc.proofs(
            ids or (),
            theory=theory or DEFAULT_THEORY,
            seconds=seconds,
            save=save,
            progress=progress,
        )
    emit(result, as_json=as_json)
    finish(result.outcome)
