"""`verify` and `check` beside the first release, in one run. It needs a clone, and 10 minutes.

    python benchmarks/beside_release.py [verify] [t8] [sheet]

The edits are made to a copy of the attention theory, each on top of the one before.
"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import Cost, measured

RELEASE = "6a85b6a"
ROWS, SAMPLED = 10_000, 500
"""The release checks each row by itself, so it is given only the first few, and scaled up."""
EDITS = {
    "a description edited": ("The gradient, regrouped", "The gradient, sorted"),
    "a claim in the symbols edited": ("zeta_P >= alpha/T^2", "zeta_P >= alpha/(2*T^2)"),
    "a claim about runs edited": ("loss_change <= -step_size/2", "loss_change <= -step_size/3"),
    "bound (10) edited, which has a proof and a plot": ('"drho <= u*up_cr"', '"drho <= 2*u*up_cr"'),
}
Row = tuple[str, Cost, Cost]


def verify(folder: Path, release: Path) -> Iterator[Row]:
    before = measured(["verify"], folder, source=release)
    measured(["init", ".", "--from", "attention-backdoor"], folder)
    words = ["verify", "--theory", "theory.toml"]
    yield "verify, with an empty cache", measured(words, folder), before
    yield "nothing edited", measured(words, folder), before
    for name, (old, new) in EDITS.items():
        texts = {path: path.read_text("utf-8") for path in folder.glob("attention-backdoor/*.toml")}
        (path,) = (path for path, text in texts.items() if old in text)
        path.write_text(texts[path].replace(old, new), "utf-8")
        yield name, measured(words, folder), before
    cached = (folder / "reports/latest/report.json").read_bytes()
    yield "verify --no-cache", measured([*words, "--no-cache"], folder), before
    assert (folder / "reports/latest/report.json").read_bytes() == cached


def t8(folder: Path, release: Path) -> Iterator[Row]:
    words = ["verify", "in-regime-t8"]
    before = measured(words, folder, source=release)
    yield "verify in-regime-t8, with an empty cache", measured(words, folder), before
    yield "with another seed", measured([*words, "--set", "seed=1"], folder), before


def sheet(folder: Path, release: Path) -> Iterator[Row]:
    draw = random.Random(0)
    rows = [
        f"{draw.choice([20, 40, 100, 200, 1000])},{draw.randint(4, 16)},"
        f"{draw.randint(10**3, 10**9)},{draw.randint(1, 2)},1,{draw.uniform(1, 80):.4g},"
        f"{draw.choice([0.1, 0.2])},{draw.uniform(10, 8000):.5g},"
        f"{10 ** draw.uniform(-11, -3):.3g},0.05"
        for _ in range(ROWS)
    ]
    for name, count in (("all", ROWS), ("some", SAMPLED)):
        lines = ["n,T,d,R,P,alpha,beta,mu,eta,delta", *rows[:count]]
        (folder / f"{name}.csv").write_text("\n".join(lines))
    some = measured(["check", "some.csv"], folder, source=release)
    before = some._replace(seconds=some.seconds * ROWS / SAMPLED, megabytes=float("nan"))
    yield f"check, {ROWS:,} rows", measured(["check", "all.csv"], folder), before


def main(*wanted: str) -> None:
    with tempfile.TemporaryDirectory() as place:
        release, clone = Path(place, "release"), Path(__file__).parent.parent
        subprocess.run(["git", "clone", "-q", "--no-checkout", clone, release], check=True)
        subprocess.run(["git", "-C", release, "checkout", "-q", RELEASE], check=True)
        print(f"{'':46}{'s':>7}{'release':>9}{'ratio':>7}{'MB':>6}{'release':>9}")
        for part in (p for p in (verify, t8, sheet) if p.__name__ in wanted or not wanted):
            (folder := Path(place, part.__name__)).mkdir()
            for name, now, before in part(folder, release):
                times = (
                    f"{now.seconds:7.1f}{before.seconds:9.1f}{now.seconds / before.seconds:7.2f}"
                )
                print(f"{name:46}{times}{now.megabytes:6.0f}{before.megabytes:9.0f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
