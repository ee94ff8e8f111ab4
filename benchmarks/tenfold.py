"""What ten times the claims, steps, sequence length and LaTeX cost, start-up included.

python benchmarks/tenfold.py [WORD]   # only the rows whose name has WORD in it
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Cost, measured

_VERIFY = ["verify", "--theory", "theory.toml"]
_WITH_MODEL = [*_VERIFY, "--model", "model.py"]


def claims(folder: Path, count: int) -> Cost:
    """A chain of claims about a model, each derived from the one before."""
    measured(["init", ".", "--from", "descent"], folder)
    with (folder / "theory.toml").open("a") as theory:
        for k in range(count):
            used = f'uses = ["c{k - 1}"]\nproof = []\n' if k else ""
            theory.write(f'\n[claims.c{k}]\nformula = "next_loss <= loss + {k + 1}"\n{used}')
    return measured(_WITH_MODEL, folder)


def steps(folder: Path, count: int) -> Cost:
    """The attention paper at one setting. A first run leaves all that needs none in the cache."""
    measured(["verify", "fig4a", "--set", "steps=1"], folder)
    return measured(["verify", "fig4a", "--set", f"steps={count}"], folder)


def tokens(folder: Path, count: int) -> Cost:
    return measured(["simulate", "fig4a", "--set", f"T={count}"], folder)


def members(folder: Path, count: int) -> Cost:
    (folder / "theory.toml").write_text(f"""
    symbols = {{ T = {{ type = "integer", default = {count} }}, eta = {{ default = 0.25 }} }}
    definitions = {{ "x[0]" = "1", "x[t]" = "(1 - eta)*x[t-1] + 1" }}
    assumptions.small = "eta <= 1"
    claims.bounded = "all(x[t] <= 1/eta for t in 0..T)"
    """)
    return measured(_VERIFY, folder)


def lemmas(folder: Path, count: int) -> Cost:
    lemma = r"""\section{S} \begin{lemma}\label{l%d} \[ \|u + %d v\|^2 \le 2\|u\|^2 + c\|v\|^2 \]
    \end{lemma} \begin{proof} By \ref{l%d}, and for the reasons that we gave there. \end{proof}"""
    (folder / "paper.tex").write_text("\n".join(lemma % (k, k, k - 1) for k in range(count)))
    return measured(["import", "paper.tex", "--out", "draft"], folder)


SIZES: dict[str, tuple[Callable[[Path, int], Cost], int]] = {
    "verify, claims": (claims, 100),
    "verify fig4a, steps": (steps, 10_000),
    "simulate fig4a, tokens": (tokens, 8),
    "verify, a recurrence's length": (members, 1000),
    "import, lemmas": (lemmas, 150),
}


def main(word: str = "") -> None:
    print(f"{'':32}{'size':>7}{'s':>7}{'MB':>6}{'10×: s':>9}{'MB':>6}{'time':>7}{'memory':>8}")
    for name, (run, size) in ((name, row) for name, row in SIZES.items() if word in name):
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            usual, large = run(Path(first), size), run(Path(second), 10 * size)
        figures = (
            f"{usual.seconds:7.1f}{usual.megabytes:6.0f}{large.seconds:9.1f}{large.megabytes:6.0f}"
        )
        ratios = f"{large.seconds / usual.seconds:6.1f}×{large.megabytes / usual.megabytes:7.1f}×"
        print(f"{name:32}{size:7}{figures}{ratios}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:2])
