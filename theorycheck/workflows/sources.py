"""Theories and settings as a caller may give them: a shipped name, a path or a dict of tables."""

import atexit
import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from theorycheck import theory as theories
from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.errors import InputError
from theorycheck.core.files import write_files
from theorycheck.theory import Setting, Theory
from theorycheck.theory.loading import build_theory
from theorycheck.theory.setting_sources import SettingSource

TheorySource = Theory | str | Path | Mapping[str, Any]
Values = Mapping[str, Any] | None


def load_theory(theory: TheorySource = DEFAULT_THEORY) -> Theory:
    """Read a theory. That never runs code."""
    if isinstance(theory, Mapping):
        return _from_tables(theory)
    if not isinstance(theory, Theory | str | Path):
        raise InputError(f"A theory is a name, a path or a dict, not {theory!r:.60}.")
    return theories.load_theory(theory)


def load_setting(
    setting: SettingSource = None, *, theory: TheorySource | None = None, overrides: Values = None
) -> Setting:
    """Read a setting. It may leave symbols open, and an override of None opens one."""
    return read_setting(setting, theory, overrides, constrained=True)


def read_setting(
    setting: SettingSource, theory: TheorySource | None, overrides: Values, *, constrained: bool
) -> Setting:
    if not isinstance(setting, Setting | str | Path | Mapping | None):
        raise InputError(f"A setting is a name, a path or a dict, not {setting!r:.60}.")
    return theories.load_setting(
        setting, theory=optional_theory(theory), overrides=overrides, constrained=constrained
    )


def optional_theory(theory: TheorySource | None) -> Theory | None:
    return None if theory is None else load_theory(theory)


def _from_tables(tables: Mapping[str, Any]) -> Theory:
    """Claims, workers and counterexamples find a theory by its file, so a dict is given one."""
    try:
        text = json.dumps({"name": "custom", **tables}, default=_as_json, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"A theory holds only tables, lists, text and numbers: {error}.") from None
    build_theory(json.loads(text, parse_float=Decimal), "")  # so that no error names that file
    path = Path(_scratch().name) / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
    write_files({path: text})
    return theories.load_theory(path)


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Decimal | Fraction | Path):
        return str(value)
    raise TypeError(f"{value!r:.60} is none of them")


@cache
def _scratch() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="theorycheck-")
    atexit.register(folder.cleanup)
    return folder
