"""The lines of an `align`, as one formula."""

from collections.abc import Iterator, Sequence

from theorycheck.core.errors import FormulaError
from theorycheck.formula.glyphs import GAP, Token

ALIGNED = ("align", "aligned", "split", "gather", "gathered", "multline", "equation", "eqnarray")
RELATIONS = ("<", "<=", ">", ">=", "==", "<~", ">~")
_JOINING = (*RELATIONS, r"\ne", r"\succeq", r"\preceq", "+", "-", "*", "/")
_LAYOUT = ("&", r"\quad", r"\qquad", GAP)


def in_one_line(tokens: Sequence[Token], text: str) -> list[Token]:
    """A line goes on from the last if an operator joins them. Otherwise both are asserted."""
    first, *others = _lines(tokens)
    if not others:
        return first
    chains = [_trimmed(first)]
    for line in filter(None, map(_trimmed, others)):
        related = any(token.text in RELATIONS for token in line)
        if chains[-1] and line[0].text == "-" and related and chains[-1][-1].text not in _JOINING:
            problem = "This could go on from the line above, or begin anew. Write it as one line."
            raise FormulaError(problem, text, line[0].position)
        if not chains[-1] or line[0].text in _JOINING or chains[-1][-1].text in _JOINING:
            chains[-1] += line
        else:
            chains.append(line)
    found = []
    for chain in chains if chains[1:] else ():
        at, end = chain[0].position, chain[-1].position
        found += [Token(r"\wedge", at), Token("(", at), *chain, Token(")", end)]
    return found[1:] or chains[0]


def _lines(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Without the environment around them. Any other, such as `cases`, keeps its own lines."""
    line: list[Token] = []
    depth, skipped, has_lines = 0, 0, any(token.text == "\\\\" for token in tokens)
    for index, token in enumerate(tokens):
        if token.text in (r"\begin", r"\end"):
            name = "".join(t.text for t in tokens[index + 1 : index + 13]).partition("}")[0]
            if name.strip("{*") in ALIGNED:
                skipped = index + len(name) + 2
                continue
        if index < skipped:
            continue
        depth += (token.text in (r"\begin", "{")) - (token.text in (r"\end", "}"))
        if token.text == "\\\\" and not depth:
            yield line
            line = []
        elif token.text != "&" or depth or not (skipped or has_lines):
            line.append(token)
        elif line and not any(t.text in _JOINING for t in (line[-1], *tokens[index : index + 2])):
            line.append(token)  # between two values it parts columns, which is not read
    yield line


def _trimmed(line: list[Token]) -> list[Token]:
    start = next((k for k, token in enumerate(line) if token.text not in _LAYOUT), len(line))
    while line and line[-1].text in (*_LAYOUT, ",", ".", ";"):
        line = line[:-1]
    return line[start:]
