"""Arguments that several commands share."""

from typing import Annotated

import typer

import theorycheck as tc
from theorycheck.core.errors import InputError

SettingArgument = Annotated[
    str | None, typer.Argument(help="A TOML, JSON, YAML or CSV file, or a shipped name.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Override a value; NAME= leaves it open."),
]
TakeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=KEY", help="Read NAME from another program's key or column."),
]
TheoryOption = Annotated[
    str | None, typer.Option(metavar="NAME_OR_PATH", help="Default: the setting's own theory.")
]
ModelOption = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FILE", help="An installed model, or a Python file to run."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def assignments(pairs: list[str] | None) -> dict[str, str | None]:
    result = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise InputError(f"--set {pair}: expected NAME=VALUE, as in --set alpha=4.")
        result[name.strip()] = value.strip() or None
    return result


def taken(pairs: list[str] | None) -> dict[str, str]:
    result: dict[str, str] = {}
    for pair in pairs or ():
        name, _, key = map(str.strip, pair.partition("="))
        if not (name and key):
            raise InputError(f"--take {pair}: expected NAME=KEY, as in --take eta=optimizer.lr.")
        if result.setdefault(name, key) != key:
            raise InputError(f"--take gives {name} twice. Keep one.")
    return result


def setting_from(source: str | None, pairs: list[str] | None, theory: str | None) -> "tc.Setting":
    return tc.load_setting(source, theory=theory, overrides=assignments(pairs))
