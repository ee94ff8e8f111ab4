"""A document as Markdown for a git host. Its figures are files beside it."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from theorycheck.display import Math, printable
from theorycheck.report import document as doc
from theorycheck.report.marking import underlines

_MARKUP = re.compile(
    r"[\\`*\[\]$~#@]|(?<![^\W_])_|_(?![^\W_])|<(?![ =])|&(?! )|!$|:(?=//)|(?<=www)\."
)


def figure_path(figure: doc.Figure) -> str:
    return f"plots/{figure.name}.svg"


def to_markdown(document: doc.Document) -> str:
    opening = f"# {_inline(document.title)}", _line(document.abstract), _line(document.subtitle)
    return "\n\n".join([*filter(None, opening), *_blocks(document.body, 2)]) + "\n"


def _one_line(text: str) -> str:
    return printable(re.sub(r"\s*\n\s*", " ", text))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _inline(text: doc.Text) -> str:
    match text:
        case str():
            return _MARKUP.sub(r"\\\g<0>", _one_line(text))
        case tuple():
            return "".join(map(_inline, text))
        case doc.Lines(items):
            return "<br>".join(map(_inline, items))
        case doc.Link(words, target) if target.startswith("finding-"):
            return f"[{_inline(words)}](#{target})"
        case doc.Strong(words) | doc.Badge(words, "refuted"):
            return f"**{_inline(words.strip())}**"
        case doc.Badge(words):
            return _inline(words)
    code, ticks = _one_line(text.text), _ticks(text.text, 1)
    return f"{ticks} {code} {ticks}" if "`" in code or not code else f"`{code}`"


def _line(text: doc.Text) -> str:
    """Text that starts a line, where a dash or a number would start a list."""
    return re.sub(r"^([-+>=])|^(\d+)([.)])(?= |$)", r"\2\\\1\3", _inline(text).strip())


def _table(columns: Sequence[str], rows: Iterable[Sequence[doc.Text]]) -> str:
    def row(cells: Sequence[doc.Text]) -> str:
        escaped = (_inline(cell).replace("|", r"\|") for cell in cells)
        return f"| {' | '.join(escaped)} |"

    return "\n".join([row(columns), "|---" * len(columns) + "|", *map(row, rows)])


def _fenced(language: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    return f"{_ticks(body, 3)}{language}\n{body}\n{_ticks(body, 3)}"


def _change(change: doc.Change) -> Iterator[str]:
    """Typeset to hold against the paper, and as text, where the difference can be marked."""
    rows = (rf"&\text{{{form}:}} && {_one_line(f.latex)}" for form, f in vars(change).items())
    yield _fenced("math", [r"\begin{aligned}", " \\\\\n".join(rows), r"\end{aligned}"])
    old, new = _one_line(change.printed.text), _one_line(change.repaired.text)
    gone, added = (f"  {line}" for line in underlines(old, new))
    yield _fenced("diff", filter(str.strip, (f"- {old}", gone, f"+ {new}", added)))


def _blocks(nodes: Iterable[doc.Node], level: int) -> Iterator[str]:
    for node in nodes:
        match node:
            case doc.Section(title, body, anchor, kind):
                if kind == "finding":
                    yield f'<a id="{anchor}"></a>'
                yield f"{'#' * level} {_inline(title)}"
                yield from _blocks(body, level + 1)
            case doc.Paragraph(text, kind):
                yield "> " * (kind == "alert") + _line(text)
            case doc.Bullets(items, numbered):
                yield "\n".join(
                    f"{f'{k}.' if numbered else '-'} {_line(item)}"
                    for k, item in enumerate(items, 1)
                )
            case doc.Table(columns, rows):
                yield _table(columns, rows)
            case doc.Catalogue(columns, entries):
                rows = [(*entry.cells, entry.details.summary) for entry in entries]
                yield _table((*columns, "what it says"), rows)
            case Math(latex=latex):
                yield _fenced("math", [_one_line(latex)])
            case doc.Change():
                yield from _change(node)
            case doc.Gallery(figures):
                for figure in figures:
                    yield f"![{_inline(figure.caption)}]({figure_path(figure)})"
                    yield _line(figure.caption)
            case doc.Details(summary, body):
                yield f"<details><summary>{html.escape(_one_line(summary))}</summary>"
                yield from _blocks(body, level)
                yield "</details>"
