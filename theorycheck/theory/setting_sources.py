"""From a name, a file, a row of a sheet or a mapping to a `Setting`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.errors import InputError, located
from theorycheck.theory import catalog, documents
from theorycheck.theory.formats import from_csv
from theorycheck.theory.formats.common import Document
from theorycheck.theory.loading import RESERVED, load_theory
from theorycheck.theory.setting import Setting, settable
from theorycheck.theory.theory import Theory

SettingSource = Setting | str | Path | Mapping[str, Any] | None


def load_setting(
    source: SettingSource = None,
    *,
    theory: Theory | str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    constrained: bool = True,
    take: Mapping[str, str] | None = None,
) -> Setting:
    """Load a setting from a shipped name, a path or a mapping; `overrides` win over it.

    Unless `constrained`, values may break the theory's constraints, as those to be repaired do.
    `take` names the columns of a sheet.
    """
    if isinstance(source, Setting):
        if theory is not None and load_theory(theory).digest != source.theory.digest:
            source = _from_table(source.name, source.to_json(), load_theory(theory), None)
        setting = source
    elif isinstance(source, str | Path):
        path = catalog.locate("setting", source)
        chosen = None if theory is None else load_theory(theory)
        with located(str(source)):
            if documents.is_sheet(path):
                return _only_row(settings_in_sheet(path, chosen, overrides or {}, take))
            setting = _from_table(path.stem, documents.read_document(path), chosen, path.parent)
    else:
        setting = _from_table("custom", source or {}, theory, None)
    setting = setting.with_values(overrides or {})
    if constrained:
        return setting.validated()
    replace(setting, theory=replace(setting.theory, constraints=())).validated()
    return setting


def _from_table(
    name: str, entries: Mapping[str, Any], theory: Theory | str | Path | None, beside: Path | None
) -> Setting:
    values = dict(entries)
    documents.require_schema(values.pop("schema", documents.SCHEMA))
    with located("theory"):
        named = documents.text(values.pop("theory", DEFAULT_THEORY))
    with located("inferred"):
        inferred = documents.texts(values.pop("inferred", []))
    about = remark if isinstance(remark := values.pop("about", ""), str) else ""
    chosen = load_theory(named, beside=beside) if theory is None else load_theory(theory)
    lines = entries.lines if isinstance(entries, Document) else {}
    setting = Setting(name, chosen).with_entries(values, lines)
    return replace(setting, inferred=frozenset(map(chosen.key, inferred)), about=about)


def settings_in_sheet(
    path: Path,
    theory: Theory | str | Path | None,
    overrides: Mapping[str, Any],
    take: Mapping[str, str] | None = None,
) -> Iterator[tuple[str, int, Setting | InputError]]:
    """Each row's name, line and setting, or the error that the row has."""
    sheet = from_csv.parse(documents.read_typed(path))
    given = None if theory is None else load_theory(theory)

    @cache
    def prepared(reference: str) -> tuple[Theory, from_csv.Sheet]:
        chosen = given or load_theory(reference, beside=path.parent)
        own = sheet.taking(take, [*chosen.symbols, "theory"]) if take else sheet
        return chosen, own.for_keys({*chosen.spellings, *chosen.options, *RESERVED, "name"})

    place = next((i for i, c in enumerate(sheet.columns) if c.lower() == "theory"), None)
    if given or place is None:  # a slip common to all rows is said once
        chosen, keyed = prepared(DEFAULT_THEORY)
        _require_known_columns(keyed, chosen)
        Setting(path.stem, chosen).with_values(overrides)
    for line, cells in sheet.rows:
        name = f"{path.stem}:{line}"
        try:
            reference = "" if place is None else "".join(cells[place : place + 1])
            chosen, keyed = prepared(reference or DEFAULT_THEORY)
            entries: dict[str, Any] = keyed.entries(cells)
            if "name" not in chosen.symbols and "name" not in chosen.options:
                name = entries.pop("name", name)
            entries["inferred"] = entries.get("inferred", "").replace(",", " ").split()
            setting = _from_table(name, entries, chosen, None)
            yield name, line, setting.with_values(overrides).validated()
        except InputError as error:
            yield name, line, error


def _require_known_columns(sheet: from_csv.Sheet, theory: Theory) -> None:
    try:
        for column in sheet.columns:
            if column not in ("", "name", *RESERVED):
                settable(theory, column)
    except InputError as error:
        hint = "A column is ignored if its name starts with _."
        raise InputError(f"line {sheet.header_line}: {error} {hint}") from None


def _only_row(rows: Iterator[tuple[str, int, Setting | InputError]]) -> Setting:
    (_, line, found), *others = islice(rows, 2)
    if others:
        raise InputError(
            "The file holds several settings, and one is needed here. `theorycheck check` takes "
            "them all, as does `load_settings`; for anything else, give one row's values."
        )
    if isinstance(found, InputError):
        with located(f"line {line}"):
            raise found
    return found
