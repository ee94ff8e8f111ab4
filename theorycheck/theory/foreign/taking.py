"""A setting from another program's config."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.errors import InputError, located
from theorycheck.theory import catalog, documents
from theorycheck.theory.foreign.configs import Config
from theorycheck.theory.foreign.guessing import advice, likely_takes
from theorycheck.theory.formats import from_csv
from theorycheck.theory.loading import RESERVED, load_theory
from theorycheck.theory.setting import Setting, settable
from theorycheck.theory.setting_sources import SettingSource, load_setting
from theorycheck.theory.theory import Theory

TAKEN = "Taken:"
Take = Mapping[str, str]
"""For a name of the theory, the dotted key or the column that gives it."""


def theory_of(source: SettingSource, theory: Theory | str | Path | None) -> Theory:
    """The one that is given, or else the one that a config or a setting names."""
    if theory is None and isinstance(source, str | Path):
        path = catalog.locate("setting", source)
        if not documents.is_sheet(path):
            with located(str(source)):
                named = Config.read(path).values.get("theory", DEFAULT_THEORY)
                return load_theory(documents.text(named), beside=path.parent)
    if theory is None and isinstance(source, Mapping | Setting):
        return (
            source.theory if isinstance(source, Setting) else theory_of(None, source.get("theory"))
        )
    return load_theory(theory or DEFAULT_THEORY)


def taken_setting(
    source: SettingSource, take: Take, theory: Theory, overrides: Mapping[str, Any]
) -> Setting:
    """Its `about` says where each value came from. A symbol's own name needs no `take`."""
    if not isinstance(source, str | Path | Mapping):
        raise InputError("--take reads a file of another program. Name that file.")
    path = Path("custom") if isinstance(source, Mapping) else catalog.locate("setting", source)
    if documents.is_sheet(path):
        return load_setting(path, theory=theory, overrides=overrides, take=take)
    with located("--take"):
        asked = {settable(theory, name): key for name, key in take.items()}
    with located(path.name if isinstance(source, Mapping) else str(source)):
        config = Config(dict(source)) if isinstance(source, Mapping) else Config.read(path)
        # In a config of ours the options are meant too. Elsewhere `seed` or `engine` is a namesake.
        own = (*_stated(theory), *(theory.options if "theory" in config else ()))
        keys = {theory.key(key): key for key in config.values if "." not in key}
        keys = {name: keys[name] for name in own if name in keys} | asked
        keys = {k: key for k, key in keys.items() if k not in map(theory.key, overrides)}
        values = {}
        for name, key in keys.items():
            with located(name):
                option = theory.options.get(name)
                as_typed = name not in asked and "theory" in config
                is_word = option is not None and option.type == "choice"
                values[name] = config.value(key) if as_typed or is_word else config.number(key)
        setting = Setting(path.stem, theory).with_values(values)
    told = [f"{name} = {values[name]!s:.40} from {key}" for name, key in keys.items()]
    about = f"{TAKEN} {', '.join(told) or 'nothing'}."
    about += " Hydra's `defaults` were not followed." * config.is_partial
    return replace(setting.with_values(overrides).validated(), about=about)


def _stated(theory: Theory) -> dict[str, str]:
    """The symbols that a setting gives, with their descriptions."""
    symbols = theory.symbols.values()
    return {s.name: s.about for s in symbols if not (s.statistic or s.type == "constant")}


@contextmanager
def advising(source: SettingSource, theory: Theory | str | Path | None) -> Iterator[None]:
    """If the file is refused and looks like another program's, say how to read it."""
    try:
        yield
    except InputError as error:
        hint = ""
        with suppress(InputError):
            hint = _hint(source, theory) if isinstance(source, str | Path) else ""
        if not hint:
            raise
        raise InputError(f"{error}\n{hint}") from None


def _hint(source: str | Path, given: Theory | str | Path | None) -> str:
    theory, path = theory_of(source, given), catalog.locate("setting", source)
    if documents.is_sheet(path):
        keys = [*from_csv.parse(documents.read_typed(path)).columns]
    else:
        keys = [*Config.read(path).values]
    known = (*theory.spellings, *theory.options, *RESERVED, "name")
    strange = [key for key in keys if theory.key(key.partition(".")[0]) not in known]
    named = {name: about for name, about in _stated(theory).items() if name not in keys}
    likely = {key: [name] for name, key in likely_takes(named, strange).items()}
    slips = (get_close_matches(key, likely.get(key, known), 1) for key in strange[:100])
    return "" if all(slips) else advice(named, strange)
