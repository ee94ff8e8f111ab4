"""The files of a project, as TeX's tokens. Each knows the file and the line that it comes from."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from theorycheck.core.errors import InputError, LimitError, located
from theorycheck.theory.documents import read_text

BYTES = 10_000_000
"""For all the files of a project together."""
PARAGRAPH = r"\par"
_UNREAD = "verbatim|Verbatim|lstlisting|minted|comment|filecontents|tikzpicture|CCSXML"
_LEXEME = re.compile(
    rf"""
    (?P<skipped> %[^\n]*+ (?: \n[ \t]*+ (?!\n) )?
        | \\begin\{{(?P<name>(?:{_UNREAD})\*?)\}} .*? (?: \\end\{{(?P=name)\}} | \Z )
        | \\verb\*?(?P<mark>[^A-Za-z\s]) [^\n]*? (?: (?P=mark) | $ )
        | \\(?:url|href)\{{ [^{{}}\n\#]*+ \}} )
    | (?P<space> \s++ ) | \\[A-Za-z@]++ | \\. | \#++\d | .
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Token(NamedTuple):
    text: str
    place: Place


def lexed(text: str, file: str = "") -> Iterator[Token]:
    place = Place(file, 1)
    for found in _LEXEME.finditer(text):
        lexeme = found[0]
        breaks = lexeme.count("\n")
        if found.lastgroup == "space":
            yield Token(PARAGRAPH if breaks > 1 else " ", place)
        elif found.lastgroup != "skipped":
            yield Token("\\ " if lexeme[1:].isspace() else lexeme, place)
        if breaks:
            place = Place(file, place.line + breaks)


def written(texts: Iterable[str]) -> str:
    """Tokens as text again, on one line."""
    pieces = [""]
    for text in texts:
        text = " " if text == PARAGRAPH else text
        ends_a_word = pieces[-1][:1] == "\\" and pieces[-1][-1].isalpha() and text[:1].isalpha()
        if text != " " or pieces[-1] != " ":
            pieces += [" ", text] if ends_a_word else [text]
    found = "".join(pieces).strip()
    return found[:-1] if pieces[-1] == "\\ " else found


class Project:
    def __init__(self, main: Path) -> None:
        self.main, self.folder = main, main.absolute().parent.resolve()
        self.size = 0

    def find(self, name: str, suffix: str, beside: str = "") -> Path | None:
        """The file that a name stands for. Links are followed before it is known to be inside."""
        for folder in (self.folder, (self.folder / beside).parent if beside else self.folder):
            for own in (name + suffix, name):
                with suppress(OSError, ValueError, RuntimeError):
                    path = (folder / own).resolve()
                    if path.is_relative_to(self.folder) and path.is_file():
                        return path
        return None

    def read(self, path: Path) -> list[Token]:
        name = self.main.name if path is self.main else path.relative_to(self.folder).as_posix()
        with located(name):
            text = read_text(path, BYTES, errors="replace")  # often a name in a comment
            if path is self.main and not text.strip():
                raise InputError("The file is empty.")
        self.size += len(text) + 100
        if self.size > BYTES:
            raise LimitError(f"The project is longer than the limit of {BYTES:,} characters.")
        return list(lexed(text, name))
