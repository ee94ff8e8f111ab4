"""A new draft, written into the file of an earlier one that the author may have edited.

Three versions of each key are compared: what the last import wrote, what the file has, and what the
paper now gives. Where the first two differ, the file's stays. So do its comments and its order.
"""

import re
from collections.abc import Container, Iterator, Mapping, MutableMapping
from typing import Any

import tomlkit

from theorycheck.core.display import printable

Entry = Mapping[str, Any]
_READING = ("formula", "when", "undecidable")
"""These go together, and a confirmed claim keeps them."""
CHANGED = "The paper's formula has changed since this was edited or confirmed."


def item(value: Any) -> Any:
    """LaTeX goes in single quotes, so that it looks as it does in the paper."""
    if isinstance(value, str):
        text = printable(value.replace("\n", " "))
        is_raw = "\\" in text and "'''" not in text and "'" not in (text[0], text[-1])
        return tomlkit.string(text, literal=is_raw, multiline=is_raw and "'" in text)
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(item, value))
        return array.multiline(sum(map(len, value)) > 80)
    return value


def as_saved(value: Any) -> Any:
    """What reading it back from the file will give."""
    if isinstance(value, Mapping):
        return {key: as_saved(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(as_saved, value))
    return printable(value.replace("\n", " ")) if isinstance(value, str) else value


def _table(entry: Entry, *, inline: bool) -> Any:
    table = tomlkit.inline_table() if inline else tomlkit.table()
    table.update({key: item(value) for key, value in entry.items()})
    return table


class Merger:
    def __init__(self, text: str, before: Mapping[str, Any]) -> None:
        self.document, self.before = tomlkit.parse(text), before
        self.now = self.document.unwrap()
        self.notes: list[str] = []

    def section(self, name: str) -> MutableMapping[str, Any]:
        if name not in self.document:
            self.document[name] = tomlkit.table(is_super_table=name != "symbols")
        section: MutableMapping[str, Any] = self.document[name]
        return section

    def keys(self, new: Entry) -> None:
        """Those at the top of the file."""
        _merge(self.document, self.before.get("header", {}), self.now, new)

    def deleted(self, name: str) -> set[str]:
        """What the last import wrote there, and the author has removed."""
        return set(self.before.get(name, {}).keys() - self.now.get(name, {}).keys())

    def entries(self, name: str, new: Mapping[str, Entry], skipped: Container[str]) -> None:
        before, now = self.before.get(name, {}), self.now.get(name, {})
        section = self.section(name) if new else {}
        for id, entry in new.items():
            if id not in now and id not in skipped:
                section[id] = _table(entry, inline=name == "symbols")
            elif id in before and isinstance(own := now.get(id), Mapping):
                entry = self._claim(id, before[id], own, entry) if name == "claims" else entry
                if entry != before[id]:
                    _merge(section[id], before[id], own, entry)

    def _claim(self, id: str, before: Entry, now: Entry, new: Entry) -> Entry:
        is_edited = any(now.get(key) != before.get(key) for key in _READING)
        is_confirmed = now.get("confirmed", True)
        has_changed = any(new.get(key) != before.get(key) for key in ("latex", "about"))
        if has_changed and (is_edited or is_confirmed):
            self.section("claims")[id]["confirmed"] = False
            self.notes.append(f"{id} has changed in the paper. Compare it, and confirm it again.")
            new = {**new, "doubts": [CHANGED, *new.get("doubts", ())]}
        if is_edited or (is_confirmed and not has_changed):
            kept = {key: before[key] for key in _READING if key in before}
            return {key: value for key, value in new.items() if key not in _READING} | kept
        return new

    def drop_gone(self, name: str, new: Container[str]) -> Iterator[str]:
        """Remove what the paper no longer has. Yields what stays, since it is edited or in use."""
        before, now = self.before.get(name, {}), self.now.get(name, {})
        gone = [id for id in before if id not in new and id in now]
        idle = {id for id in gone if now[id] == before[id]}
        content = self.document.unwrap() if idle else {}
        while True:
            rest = {id: entry for id, entry in content.get(name, {}).items() if id not in idle}
            texts = set(_texts({**content, name: rest}))
            if not (used := idle & {*texts, *re.findall(r"\w+", " ".join(texts))}):
                break
            idle -= used
        for id in idle:
            del self.section(name)[id]
        yield from (id for id in gone if id not in idle)


def _merge(target: MutableMapping[str, Any], before: Entry, now: Entry, new: Entry) -> None:
    for key in dict.fromkeys((*before, *new)):
        if now.get(key) == before.get(key) != new.get(key):
            if key in new:
                target[key] = item(new[key])
            else:
                del target[key]


def _texts(value: Any) -> Iterator[str]:
    """Those that may name a symbol or a claim."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        prose = ("about", "title", "latex", "doubts", "place", "undecidable", "type")
        yield from _texts([inner for key, inner in value.items() if key not in prose])
    elif isinstance(value, list):
        yield from (text for inner in value for text in _texts(inner))
