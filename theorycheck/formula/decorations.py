"""LaTeX that changes how a formula looks, and not what it says.

It is overwritten with spaces, so that every other character keeps its place for a caret.
"""

import re

_ARGUMENTS = {
    **dict.fromkeys(("nonumber", "notag", "qedhere", "qed", "xspace", "hfill", "protect"), 0),
    **dict.fromkeys(("footnotemark", "large", "Large", "normalsize", "scriptsize"), 0),
    **dict.fromkeys(("scriptstyle", "scriptscriptstyle", "small", "tiny", "footnotesize"), 0),
    **dict.fromkeys(("allowbreak", "displaybreak", "nobreak", "relax", "enspace", "thinspace"), 0),
    **dict.fromkeys(("label", "tag", "color", "hspace", "vspace", "footnote"), 1),
    **dict.fromkeys(("phantom", "hphantom", "vphantom"), 1),
}
_WRAPPERS = {
    **dict.fromkeys(("boxed", "ensuremath", "smash", "mathclap", "mathrel", "lefteqn"), 0),
    **dict.fromkeys(("underbrace", "overbrace"), 0),
    **dict.fromkeys(("textcolor", "overset", "underset", "stackrel"), 1),
}
"""For each, the number of arguments before the one that it shows."""
_RELATION = re.compile(r"[{\s]*([<>=≤≥]|\\([lg]eq?(slant)?|(less|gtr)sim|(succ|prec)eq))[}\s]*")
_MEANINGFUL = ("d", "p", "as", "law", "dist", "?")
"""Over a relation, these make it one in distribution, in probability, or in doubt."""
_COMMAND = re.compile(r"\\(?:([A-Za-z]+)\*?|.)", re.DOTALL)
_PIECE = re.compile(r"\s*(\\[A-Za-z]+|\\?.)", re.DOTALL)
_SCRIPT = re.compile(r"\s*[_^]")


def undecorated(text: str) -> str:
    shown, ends = list(text), _partners(text)

    def argument(start: int) -> tuple[int, int]:
        found = _PIECE.match(text, start)
        return (found.start(1), ends.get(found.start(1), found.end())) if found else (start, start)

    def blank(start: int, stop: int) -> None:
        shown[start:stop] = " " * (stop - start)

    for command in _COMMAND.finditer(text):
        name, end = command[1], command.end()
        if shown[command.start()] == " ":
            continue
        for _ in range(_ARGUMENTS.get(name, _WRAPPERS.get(name, 0))):
            end = argument(end)[1]
        start, stop = argument(end)
        if name in _ARGUMENTS:
            blank(command.start(), end)
        elif name in ("abs", "norm") and start in ends:
            shown[start], shown[stop - 1] = "(", ")"
        elif name in _WRAPPERS:
            mark = re.sub(r"\\[a-z]+|[{}. ]", "", text[command.end() : end]).lower()
            is_remark = _RELATION.fullmatch(text, start, stop) and mark not in _MEANINGFUL
            if name.endswith(("set", "stackrel")) and not is_remark:
                continue  # it makes another name, or another relation
            blank(command.start(), start + (start in ends))
            blank(stop - (start in ends), stop)
            if name.endswith("brace") and (script := _SCRIPT.match(text, stop)):
                blank(stop, argument(script.end())[1])
    return "".join(shown)


def _partners(text: str) -> dict[int, int]:
    """From each opening brace to just past the one that closes it."""
    opened, ends = [], {}
    for brace in re.finditer(r"\\.|[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            ends[opened.pop()] = brace.end()
    return ends
