"""The commands that ask about the assumptions."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import theorycheck as tc
from theorycheck.cli.options import (
    JsonOption,
    SetOption,
    SettingArgument,
    TakeOption,
    TheoryOption,
    assignments,
    setting_from,
    taken,
)
from theorycheck.cli.output import emit, finish, showing_progress
from theorycheck.core.errors import InputError
from theorycheck.core.files import require_folder, write_files
from theorycheck.core.verdict import Outcome

if TYPE_CHECKING:
    from theorycheck.solver import Implication, Redundancy


def check(
    setting: SettingArgument = None,
    overrides: SetOption = None,
    take: TakeOption = None,
    theory: TheoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Does this choice of parameters meet the assumptions?

    A CSV file holds many settings, and is checked row by row. With --take, the file may be a
    config of Hydra, wandb or argparse.

    Example: theorycheck check fig4a --set alpha=9
    """
    from theorycheck.theory.documents import is_sheet

    values, keys = assignments(overrides), taken(take)
    if setting and is_sheet(Path(setting)):
        with showing_progress() as progress:
            results = tc.check_all(
                setting, theory=theory, overrides=values, take=keys, progress=progress
            )
        emit(results, as_json=as_json)
        if errors := results.errors:
            more = f"\nRows with an error: {len(errors)}." * (len(errors) > 1)
            raise InputError(f"{setting}: line {errors[0].line}: {errors[0].error}{more}")
        finish(results.outcome)
    result = tc.check(setting, theory=theory, overrides=values, take=keys)
    if keys:
        setting, theory = None, result.setting.theory.reference
        overrides = [f"{name}={value}" for name, value in result.setting.to_json().items()]
    words = ["theorycheck", "solve", *filter(None, [setting])]
    words += [word for pair in overrides or () for word in ("--set", pair)]
    words += ["--theory", theory] if theory else []
    hint = f"For the nearest setting that holds: {shlex.join(words)}"
    solvable = result.outcome is Outcome.FAILS and result.setting.theory.is_scalar
    emit(result, as_json=as_json, hint=hint * solvable)
    finish(result.outcome)


def solve(
    setting: SettingArgument = None,
    overrides: SetOption = None,
    theory: TheoryOption = None,
    minimize: Annotated[
        str | None, typer.Option(metavar="n,d", help="Open symbols to make least, in this order.")
    ] = None,
    all_conflicts: Annotated[
        bool, typer.Option("--all-conflicts", help="List every minimal conflict, not only one.")
    ] = False,
    also: Annotated[
        list[str] | None, typer.Option(metavar="FORMULA", help="A further assumption. Repeatable.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE.toml", help="Write the solved, or else the repaired, setting."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Can the symbols left open be chosen so that the assumptions hold?

    Example: theorycheck solve --set T=8 --set R=2 --set P=1 --set C=1.01 --set delta=0.05
    --minimize n,d
    """
    if save:
        require_folder(save.parent)
    result = tc.solve(
        setting,
        theory=theory,
        overrides=assignments(overrides),
        minimize=() if minimize is None else minimize,
        all_conflicts=all_conflicts,
        also=also or (),
    )
    valid = result.repair.setting if result.repair else result.setting
    hint = ""
    if save and valid:
        write_files({save: valid.to_toml()})
        hint = f"Saved the {'repaired' if result.repair else 'solved'} setting as {save}."
    elif save:
        typer.echo("No valid setting was found, so nothing was saved.", err=True)
    emit(result, as_json=as_json, hint=hint)
    finish(result.outcome)


def prove(
    formula: Annotated[
        str | None, typer.Argument(help="A condition. <~ and >~ hide a constant.")
    ] = None,
    setting: SettingArgument = None,
    overrides: SetOption = None,
    theory: TheoryOption = None,
    using: Annotated[
        list[str] | None, typer.Option(metavar="A3,A4.b", help="Allow only these assumptions.")
    ] = None,
    redundant: Annotated[
        bool, typer.Option("--redundant", help="List the clauses that the others imply.")
    ] = False,
    hints: Annotated[
        list[str] | None,
        typer.Option("--hint", metavar="FORMULA", help="A step to prove and use. Repeatable."),
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long to search, in seconds of work.")] = 10,
    seed: Annotated[int, typer.Option(help="Where the search starts.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Do the assumptions imply this formula? With none, which of them are redundant?

    Example: theorycheck prove "alpha*beta <= 1" --using A4
    """
    result: Implication | Redundancy
    if formula is not None and not redundant:
        chosen = setting_from(setting, overrides, theory)
        allowed = ",".join(using) if using else None
        result = tc.prove(
            formula, chosen, using=allowed, hints=hints or (), seconds=seconds, seed=seed
        )
    elif setting is None and using is None:
        result = tc.redundant(setting_from(formula, overrides, theory))
    else:
        raise InputError("Listing redundant clauses takes a setting, but no formula or --using.")
    emit(result, as_json=as_json)
    finish(result.outcome)


def scaling(
    grow: Annotated[str, typer.Option(metavar="SYMBOL", help="The symbol that tends to infinity.")],
    setting: SettingArgument = None,
    overrides: SetOption = None,
    theory: TheoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Which growth rates do the assumptions allow? A value may be a rate.

    Example: theorycheck scaling --grow T --set R=2 --set P=1 --set alpha=T^2
    """
    result = tc.scaling(setting, grow=grow, theory=theory, overrides=assignments(overrides))
    emit(result, as_json=as_json)
    finish(result.outcome)


def certify(
    answer: Annotated[
        Path, typer.Argument(help="A report.json, or the JSON of solve, prove or scaling.")
    ],
    theory: TheoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the proofs in a report or a saved answer again, in exact arithmetic.

    Example: theorycheck solve fig4a --json > answer.json; theorycheck certify answer.json
    """
    result = tc.certify(answer, theory=theory)
    emit(result, as_json=as_json)
    finish(result.outcome)
