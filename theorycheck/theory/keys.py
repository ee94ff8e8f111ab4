"""What the key of a definition defines, in plain text or in LaTeX.

`x_{t+1}` is a member of a family, and `\\ell(z)` a function. `m_t` and `x_0` could be members or
names. Such a key is a name, unless another key in LaTeX defines that family, or its formula
cannot be read without the index.
"""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from theorycheck.core.errors import FormulaError, InputError
from theorycheck.formula.building import Role, Roles, Vocabulary
from theorycheck.formula.glyphs import glyphs_of
from theorycheck.formula.parse import parse_expression
from theorycheck.formula.printing import GREEK, default_spelling

_HEAD = re.compile(r"\s*([A-Za-z_]\w*)\s*([\[(])[ -\[\]-z\s]*", re.ASCII)
_ACCENTS = (r"\hat", r"\tilde", r"\bar")
_FONTS = (r"\mathbf", r"\mathcal", r"\mathbb")
_STARS = (("^", "*"), ("^", r"\star"), ("^", "{", "*", "}"))


class Key(NamedTuple):
    name: str
    role: Role
    plain: str
    """The left side in plain text."""
    latex: str = ""
    """The spelling of the name, if the key shows one."""


def read_keys(entries: Mapping[str, Any], declared: Vocabulary, roles: Roles) -> dict[str, Key]:
    readings = {key: _readings(key) for key in entries}
    keys = {key: found[0] for key, found in readings.items()}
    # A name that is declared as something else is not free for a family.
    members = {
        key: found[1]
        for key, found in readings.items()
        if found[1:] and (found[1].name not in declared or roles.get(found[1].name) == "family")
    }
    while True:
        families = {k.name for key, k in keys.items() if k.role == "family" and k.plain != key}
        others = {k.name for k in keys.values()} - families
        spellings = {k.name: k.latex or default_spelling(k.name) for k in keys.values()}
        known = {**spellings, **declared}, {**roles, **{k.name: k.role for k in keys.values()}}
        joining = [
            key
            for key, member in members.items()
            if member.name in families
            or (member.name not in others and _needs_index(member, entries[key], *known))
        ]
        if not joining:
            return keys
        keys |= {key: members.pop(key) for key in joining}


def named_symbols(entries: Mapping[str, Any]) -> dict[str, Any]:
    """The symbols, where a key such as `μ` or `\\hat{x}` gives a name and a spelling."""
    found = {}
    for key, entry in entries.items():
        name, role, _, latex = _readings(key)[0]
        is_spelled = role == "value" and latex and " " not in key and isinstance(entry, Mapping)
        if (name := name if is_spelled else key) in found:
            raise InputError(f"The symbol '{name}' is declared twice. Keep one.")
        found[name] = {"latex": latex, **entry} if is_spelled else entry
    return found


def _needs_index(member: Key, entry: Any, vocabulary: Vocabulary, roles: Roles) -> bool:
    formula = entry.get("formula") if isinstance(entry, Mapping) else entry
    index = member.plain[len(member.name) + 1 : -1]
    if not isinstance(formula, str) or index.isdigit() or index in vocabulary:
        return False
    if not re.search(rf"(?<![A-Za-z]){index}(?![A-Za-z])|[^\x00-\x7f]", formula):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            parse_expression(formula, vocabulary, reductions=True, roles=roles)
    except FormulaError:
        return True
    return False


def _word(glyphs: Sequence[str]) -> str:
    """The name for a letter or a word, and otherwise nothing."""
    word = "".join(glyphs)
    if word[1:] in (*GREEK, "ell") and word[0] == "\\":
        return word[1:]
    return word if re.fullmatch("[A-Za-z][A-Za-z0-9]*", word) else ""


def _readings(key: str) -> list[Key]:
    """What it defines, and then the member that it could also be."""
    if head := _HEAD.fullmatch(key):
        return [Key(head[1], "family" if head[2] == "[" else "function", key)]
    as_it_is = Key(key, "value", key)
    if re.fullmatch(r"\w+", key, re.ASCII):
        found = re.fullmatch(r"([A-Za-z]\w*)_([a-z]|\d+)", key)
        return [as_it_is, *([Key(found[1], "family", f"{found[1]}[{found[2]}]")] if found else [])]
    glyphs = glyphs_of(key.strip("$ "))
    end = next((k for k, text in enumerate(glyphs) if text in ("_", "^", "(", "[")), len(glyphs))
    marks = [text for text in glyphs[:end] if text in (*_ACCENTS, *_FONTS)]
    letter = _word([text for text in glyphs[:end] if text not in (*marks, "{", "}")])
    if not letter:
        return [as_it_is]
    name = "_".join([letter, *(mark[1:] for mark in reversed(marks) if mark in _ACCENTS)])
    latex = r"\ell" if letter == "ell" else default_spelling(letter)
    for mark in reversed(marks):
        latex = f"{mark}{{{latex}}}"
    match glyphs[end:]:
        case []:
            return [Key(name, "value", name, latex)]
        case rest if tuple(rest) in _STARS:
            return [Key(f"{name}_star", "value", key, f"{latex}^{{{rest[len(rest) // 2]}}}")]
        case ["(", *inside, ")"]:
            return [Key(name, "function", f"{name}({_plain(inside)})", latex)]
        case ["_", "{", *inside, "}"] | ["^", "{", "(", *inside, ")", "}"] | ["[", *inside, "]"]:
            return [Key(name, "family", f"{name}[{_plain(inside)}]", latex)]
        case ["_", script] if (label := _word([script]) or script).isalnum():
            spelling = f"{latex}_{{{script if label.isdigit() else default_spelling(label)}}}"
            member = Key(name, "family", f"{name}[{label}]", latex)
            indexes = label.isdigit() or len(label) == 1
            return [Key(f"{name}_{label}", "value", key, spelling), *[member] * indexes]
    return [as_it_is]


def _plain(glyphs: Sequence[str]) -> str:
    return "".join(_word([text]) or text for text in glyphs)
