"""A recorded run and its setting, whichever files they come in and whatever those call them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from theorycheck.core.errors import InputError, located, one_of
from theorycheck.models import logs
from theorycheck.models.loading import runs_itself
from theorycheck.models.recording import Recording, opened
from theorycheck.models.recurrences.simulating import saved_as, workable
from theorycheck.theory import Setting, Theory, catalog, load_setting
from theorycheck.theory.claims import load_claims
from theorycheck.theory.foreign import taking
from theorycheck.theory.foreign.configs import Config
from theorycheck.theory.foreign.taking import Take
from theorycheck.theory.setting_sources import SettingSource

Values = Mapping[str, Any]
Named = Theory | str | Path | None


@contextmanager
def recorded(
    file: str | Path, setting: SettingSource, theory: Named, overrides: Values, take: Take
) -> Iterator[tuple[Recording, Setting]]:
    """An error inside the block is put down to the file."""
    path = Path(file).expanduser()
    if path.suffix.lower() in logs.SUFFIXES:
        with located(str(file)):
            sheet = logs.Sheet(path)
        loaded = taking.theory_of(setting, theory)
        wanted, symbols = _recordable(loaded), _of_symbols(take, loaded)
        columns = {name: key for name, key in take.items() if name not in symbols}
        with located("--take"):
            for name in () if loaded.model else columns:  # a model may read arrays of its own
                one_of(name, [*wanted, *loaded.symbols])
        with located(str(file)):
            own = {n: sheet.constant(k) for n, k in symbols.items() if not _has(setting, k, sheet)}
        rest = {name: key for name, key in symbols.items() if name not in own}
        chosen = _setting(setting, loaded, own | dict(overrides), rest)
        with located(str(file)):
            yield logs.Log(sheet, columns, wanted), chosen
        return
    symbols = _of_symbols(take, taking.theory_of(setting, theory)) if take and setting else {}
    given = None if setting is None else _setting(setting, theory, overrides, symbols)
    arrays = {name: key for name, key in take.items() if name not in symbols}
    with located(str(file)), opened(path, arrays) as recording:
        yield recording, given or _own_setting(recording, theory, overrides)


def _recordable(theory: Theory) -> dict[str, str]:
    """What a log may have a column for, each with its description."""
    claims = load_claims(theory)
    measured = {name: measurement.about for name, measurement in claims.measurements.items()}
    defined = map(saved_as, workable(theory)[0] if runs_itself(theory) else ())
    return {"step": "", **measured, **dict.fromkeys(defined, "")}


def _of_symbols(take: Take, theory: Theory) -> dict[str, str]:
    stated = {*theory.symbols, *theory.options} - _recordable(theory).keys()
    return {name: key for name, key in take.items() if theory.key(name) in stated}


def _has(setting: SettingSource, key: str, log: logs.Sheet) -> bool:
    """Whether to look for a symbol's key in the config. Its word comes before the log's."""
    if isinstance(setting, str | Path):
        with suppress(InputError):
            if key in Config.read(catalog.locate("setting", setting)):
                return True
    return setting is not None and key not in log.columns and key not in log.beside


def _setting(source: SettingSource, theory: Named, overrides: Values, take: Take) -> Setting:
    if take:
        return taking.taken_setting(source, take, taking.theory_of(source, theory), overrides)
    with taking.advising(source, theory):
        return load_setting(source, theory=theory, overrides=overrides)


def _own_setting(recording: Recording, theory: Named, overrides: Values) -> Setting:
    if "setting" not in recording and not overrides:
        raise InputError("It has no 'setting'. Name the setting of this run after the file.")
    entries = recording.setting() if "setting" in recording else {}
    with located("setting"):
        return load_setting(entries, theory=theory, overrides=overrides)
