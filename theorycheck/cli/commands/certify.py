from pathlib import Path
from typing import Annotated

import typer

from theorycheck.cli.options import JsonOption, TheoryOption
from theorycheck.cli.output import emit, finish


def certify(
    answer: Annotated[Path, typer.Argument(help="The --json output of solve, prove or scaling.")],
    theory: TheoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify a saved answer against the theory's formulas, in exact arithmetic.

    Example: theorycheck solve fig4a --json > answer.json; theorycheck certify answer.json
    """
    from theorycheck import solver

    result = solver.certify(answer, theory=theory)
    emit(result, as_json=as_json)
    finish(result.outcome)
