"""How whole commands grow with d, n, the steps and the grid, start-up included.

    python benchmarks/scale.py [WORD]   # only the rows whose name has WORD in it

Each runs in a process of its own. CPU time includes a sweep's workers, and memory is the peak of
the largest process. Needs a Unix.
"""

import sys
import tempfile
from pathlib import Path

from timing import Cost, measured

_SWEEP = "sweep fig4a --grid alpha=1..5.8:lin:25 --grid beta=0.1,0.2,0.3,0.4 --out out"
COMMANDS = {
    "fig4a": "simulate fig4a",
    "d = 4e6": "simulate fig4a --set d=4e6 --set mu=632 --set eta=1e-6",
    "d = 4e12": "simulate fig4a --set d=4e12 --set mu=632456 --set eta=1e-12",
    "10 × n": "simulate fig4a --set n=200",
    "10 × steps": "simulate fig4a --set steps=100000",
    "10 × n, 10 × steps": "simulate fig4a --set n=200 --set steps=100000",
    "1e12 steps, span": "simulate fig4a --set steps=1e12 --engine span",
    "flow to 1e12": "simulate fig4a --set until=1e12",
    "limit, n = 2e9, T = 300": "simulate fig4a --engine limit --set n=2e9 --set T=300 "
    "--set until=1e12",
    "in-regime-t8": "simulate in-regime-t8",
    "in-regime-t8, to 1e12": "simulate in-regime-t8 --set until=1e12",
    "sweep, 100 cells": f"{_SWEEP} --no-plots",
    "sweep, 1000 cells": f"{_SWEEP} --no-plots --grid seed=0..9",
    "sweep, 100 cells, maps": _SWEEP,
    "reproduce": "reproduce --out out",
}


def measure(command: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return measured(command.split(), Path(folder))


def main(word: str = "") -> None:
    measure(COMMANDS["fig4a"])  # warms the file cache
    base = measure(COMMANDS["fig4a"])
    print(f"{'':26}{'s':>8}{'CPU s':>8}{'MB':>7}{'time/fig4a':>12}{'MB/fig4a':>10}")
    for name, command in COMMANDS.items():
        if word in name:
            elapsed, cpu, memory = base if name == "fig4a" else measure(command)
            ratios = f"{elapsed / base[0]:12.1f}{memory / base[2]:10.1f}"
            print(f"{name:26}{elapsed:8.2f}{cpu:8.2f}{memory:7.0f}{ratios}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:2])
