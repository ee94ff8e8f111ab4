import shlex

from theorycheck.cli.options import (
    JsonOption,
    SetOption,
    SettingArgument,
    TheoryOption,
    setting_from,
)
from theorycheck.cli.output import emit, finish
from theorycheck.verdict import Outcome


def check(
    setting: SettingArgument = None,
    overrides: SetOption = None,
    theory: TheoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Does this choice of parameters meet the assumptions?

    Example: theorycheck check fig4a --set alpha=9
    """
    from theorycheck.theory import checking

    result = checking.check(setting_from(setting, overrides, theory))
    words = ["theorycheck", "solve", *filter(None, [setting])]
    words += [word for pair in overrides or () for word in ("--set", pair)]
    words += ["--theory", theory] if theory else []
    hint = f"For the nearest setting that holds: {shlex.join(words)}"
    emit(result, as_json=as_json, hint=hint if result.outcome is Outcome.FAILS else "")
    finish(result.outcome)
