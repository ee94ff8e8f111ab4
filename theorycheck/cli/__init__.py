"""The command line: arguments in, one library call, one view out."""

import io
import os
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from theorycheck.cli.commands import (
    assumptions,
    audit,
    claims,
    records,
    reproduce,
    simulate,
    sweep,
    theories,
)
from theorycheck.cli.output import showing_warnings
from theorycheck.core.cache import store
from theorycheck.core.display import printable
from theorycheck.core.errors import InputError
from theorycheck.core.garbage import collect_seldom

_IN_ORDER = (
    assumptions.check, assumptions.solve, assumptions.prove, assumptions.scaling,
    assumptions.certify, simulate.simulate, records.verify, claims.falsify, claims.replay,
    claims.proofs, audit.audit, claims.mutate, sweep.sweep, reproduce.reproduce, records.report,
    records.diff, theories.show, theories.init, theories.import_,
)  # fmt: skip
COMMANDS = {command.__name__.rstrip("_"): command for command in _IN_ORDER}


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"theorycheck {version('theorycheck')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Those that come before a command."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Run a learning-theory paper: check its assumptions and test its claims.",
        epilog="Example: theorycheck check fig4a",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    for name, command in COMMANDS.items():
        app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 (holds), 1 (fails), 3 (undecided), or else 2, 130 or 141: no answer."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # the caller closed it
            setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace"))
        elif hasattr(stream, "reconfigure"):  # an ASCII terminal should not stop at a μ
            stream.reconfigure(errors="backslashreplace")
    # Hypothesis would otherwise leave a cache folder wherever the command is run.
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(store.home()))
    collect_seldom()
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    except (Exception, SystemExit) as error:
        status = 2
        with suppress(OSError):
            print(f"Error: {printable(_explained(error))}", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again on its way out, and then exit with 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _run(arguments: list[str] | None) -> int:
    """The status that the command chose, or 2 for wrong usage."""
    try:
        with showing_warnings():
            build_app()(arguments, prog_name="theorycheck")
    except SystemExit as ending:
        cause = ending.__context__
        if isinstance(cause, typer.Exit):
            return cause.exit_code
        if ending.code != 2:  # Typer would say 1 for a closed pipe, or for an EOFError
            raise cause or ending from None
    return 2


def _explained(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    if isinstance(error, OSError | MemoryError):
        return f"The system failed, so there is no answer: {str(error) or 'out of memory'}."
    return (
        f"theorycheck failed, so there is no answer: {error!r:.300}. Please report it, with the "
        "traceback that PYTHONDEVMODE=1 shows."
    )
