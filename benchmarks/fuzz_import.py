"""Damaged papers, configs and logs. Each must be read or refused, and every draft must load.

    python benchmarks/fuzz_import.py [--seconds 300] [--seed 0] [PAPER.tex ...]

The displays of any papers that are named join the samples. Random formulas in numbers are also
typeset, imported, and compared by value with the formula that they were made from.
"""

import argparse
import math
import random
import re
import sys
import time
import tomllib
import traceback
from collections import Counter
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import theorycheck as tc
from theorycheck.tex.outline import read_paper
from theorycheck.tex.stream import text_of
from theorycheck.theory.claims import load_claims

PREAMBLE = r"""\newcommand{\nm}[2][2]{\left\|#2\right\|_{#1}} \def\p#1,#2;{#1^{#2}} \newif\ifa
\let\b\beta \DeclarePairedDelimiter\br{(}{)} \newtheorem{lem}{Lemma} \ifnum1<2 \def\c{c}\fi
\newenvironment{eq}{\begin{equation}}{\end{equation}} \expandafter\def\csname q\endcsname{q}
\begin{document} \begin{assumption}\label{A} $\eta \le 1/L$ \end{assumption}"""
DISPLAYS = [
    r"\nm{x_{t+1} - x^*}^2 &= \nm{x_t}^2 - 2\eta \nabla f(x_t)^\top (x_t - u) \\ &\le \p\b,t;",
    r"\sum_{i=1}^n \frac{a_i}{\sqrt{i}} \le \max_{j \in [n]} |a_j| \log^2 n, \quad \forall n",
    r"\mathbb{E}[X]^2 + \sup_{h \in H} \br*{L(h) - \hat L(h)} \overset{(a)}{\le} O(1/n) \label{e}",
    r"(I - A)^{-1} \preceq \underbrace{B B^T}_{C} + \begin{pmatrix} 1 & 0 \end{pmatrix}",
]
FILES = {
    "c.yaml": "a: &a {lr: 1e-3, b: [1, 2]}\nopt:\n  <<: *a\n  eta: ${.lr}\n",
    "c.json": '{"opt": {"eta": {"value": 0.1}}, "x": [1, null]}',
    "c.txt": "Namespace(opt=Namespace(eta=0.1), k=[1, -2], s='a')",
    "d.txt": "--opt.eta 0.1 --name 'a b' x=1",
    "l.csv": "step,l,x\n0,0.5,\n0,,1\n1,0.25,2\n",
    "l.jsonl": '{"step": 0, "l": [0.5, 1]}\n{"step": 1, "l": [NaN, 2], "x": {"y": 1}}\n',
    "l.json": '{"k": 1, "log_history": [{"step": 1, "l": 0.5}, {"step": 1}]}',
}
THEORY = {"symbols": {"eta": {}}, "measurements": {"loss": {}}, "claims": {"c": "loss <= eta"}}
VALUES = {"a": 3, "b": Fraction(5, 7), "c": 2}


def damaged(text, draw, donors):
    pieces = re.findall(r"\\[A-Za-z]+|.", text, re.S)
    for _ in range(draw.choice([1, 1, 2, 4, 10])):
        at, donor = draw.randrange(len(pieces) + 1), draw.choice(donors)
        start = draw.randrange(len(donor))
        added = re.findall(r"\\[A-Za-z]+|.", donor[start:], re.S)[: draw.choice([0, 1, 1, 3])]
        pieces[at : at + draw.choice([0, 1, 1, 3])] = added
    return "".join(pieces)


def paper(folder, draw, displays):
    shown = [damaged(draw.choice(displays), draw, displays) for _ in range(6)]
    body = "".join(rf"\begin{{align}} {display} \end{{align}}" for display in shown)
    text = rf"{PREAMBLE} \begin{{lem}}[N]\label{{l}} $a < b$ \end{{lem}} \begin{{proof}} \ref{{A}}"
    text = damaged(text, draw, [text]) if draw.random() < 0.5 else text
    for version in (body, damaged(body, draw, displays)):  # the second is merged into the first
        (folder / "m.tex").write_text(rf"{text} {version} \end{{proof}}", encoding="utf-8")
        try:
            path = tc.import_paper(folder / "m.tex", out=folder).theory
        except tc.InputError as error:
            assert "edits" not in str(error), error
            raise
        try:
            load_claims(tc.load_theory(path))
        except tc.InputError as error:
            raise AssertionError(f"The draft does not load: {error}") from None


def foreign(folder, draw, displays):
    name = draw.choice(list(FILES))
    (path := folder / name).write_text(damaged(FILES[name], draw, list(FILES.values())))
    if name[0] == "l":
        tc.audit(path, {"eta": 1}, theory=THEORY, take={"loss": "l"} if draw.random() < 0.8 else {})
    else:
        tc.check(path, theory=THEORY, take={"eta": "opt.eta"} if draw.random() < 0.8 else {})


def typeset(draw, depth):
    """A factor in LaTeX, and its value."""
    if not depth:
        name = draw.choice("abc")
        return name, VALUES[name]
    (x, u), (y, v), (z, w) = (typeset(draw, draw.randrange(depth)) for _ in range(3))
    return draw.choice(
        [
            (rf"\left({x} - {y} {z}\right)", u - v * w),
            (rf"\bigl[-{x} \cdot {y} + {z}\bigr]", -u * v + w),
            (rf"\frac{{{x} + {y}}}{{1 + ({z})^2}}", (u + v) / (1 + w * w)),
            (rf"{{{x} - {y} \over 2}}", (u - v) / 2),
            (rf"\lvert {x} - {y} \rvert", abs(u - v)),
            (rf"\max\{{{x}, -{y}\}}", max(u, -v)),
            (rf"(\sum_{{i=1}}^3 i \cdot {x} - {y})", 6 * u - v),
            (rf"\sqrt{{1 + {{({x})}}^{{2}}}}", math.sqrt(1 + u * u)),
        ]
    )


def by_value(folder, draw, displays):
    latex, value = typeset(draw, 3)
    (folder / "m.tex").write_text(rf"\[ {latex} \le 0 \]")
    tables = tomllib.loads(tc.import_paper(folder / "m.tex", out=folder).theory.read_text())
    (claim,) = tables["claims"].values()
    terms = any("about" in symbol for symbol in tables["symbols"].values())
    if "formula" not in claim or terms:
        raise tc.InputError("It is not read in full.")
    setting = tc.load_setting(
        {name: VALUES[name] for name in tables["symbols"]}, theory=folder / "theory.toml"
    )
    (goal,) = load_claims(setting.theory).printed("m.1").goals
    assert math.isclose(setting.value_of(goal.parts[0]), value, abs_tol=1e-9), claim


def fuzz(seed, more, displays=DISPLAYS):
    """How the cases ended. `more` is asked before each, with the number so far."""
    draw, counts = random.Random(seed), Counter()
    while more(counts.total()):
        job = draw.choice([paper, foreign, by_value])
        with TemporaryDirectory() as folder:
            try:
                job(Path(folder), draw, displays)
                counts[job.__name__, "read"] += 1
            except tc.InputError:
                counts[job.__name__, "refused"] += 1
            except Exception:
                counts[job.__name__, "failed"] += 1
                traceback.print_exc(limit=-2)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    maths = [math_ for main in options.papers for math_ in read_paper(main).maths]
    samples = DISPLAYS + [text_of(each.tokens) or "x" for each in maths if each.displayed]
    end = time.monotonic() + options.seconds
    found = fuzz(options.seed, lambda _: time.monotonic() < end, samples)
    for (job, how), count in sorted(found.items()):
        print(f"{job}: {count} {how}")
    sys.exit(any(how == "failed" for _, how in found))
