"""Whole processes timed side by side.

The commands take turns, so that a busy machine slows them alike, and each is given its best time.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    status: int = 0
    """The exit status of a correct run."""

    def seconds(self) -> float:
        started = time.perf_counter()
        finished = subprocess.run(self.arguments, capture_output=True, text=True, check=False)
        elapsed = time.perf_counter() - started
        if finished.returncode != self.status or "Traceback" in finished.stderr:
            sys.exit(f"{' '.join(self.arguments)} exited {finished.returncode}:\n{finished.stderr}")
        return elapsed


def python(*arguments: str) -> Command:
    return Command([sys.executable, *arguments])


def theorycheck(*arguments: str, status: int = 0) -> Command:
    return Command([sys.executable, "-m", "theorycheck", *arguments], status)


def compare(name: str, ours: Command, baseline: Command, *, target: float, rounds: int = 7) -> bool:
    """Print both times and their ratio, and say whether it is within the target."""
    times = [(ours.seconds(), baseline.seconds()) for _ in range(rounds)]
    mine, theirs = map(min, zip(*times, strict=True))
    met = mine <= target * theirs
    verdict = f"{'within' if met else 'MISSES'} {target:g}x"
    print(f"{name}: {mine:.2f} s against {theirs:.2f} s, {mine / theirs:.1f}x, {verdict}")
    return met


class Cost(NamedTuple):
    seconds: float
    processor: float
    """With that of its workers."""
    megabytes: float
    """The peak of its largest process."""


def measured(words: Sequence[str], folder: Path, *, source: Path | None = None) -> Cost:
    """One command, run in a folder that also holds its cache. `source` is another checkout."""
    own = {"XDG_CACHE_HOME": str(folder), "PYTHONDONTWRITEBYTECODE": ""}  # as once installed
    own |= {"PYTHONPATH": str(source)} if source else {}
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        arguments = theorycheck(*words).arguments
        process = subprocess.Popen(
            arguments, cwd=folder, env=os.environ | own, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            log.seek(0)
            sys.exit(f"theorycheck {' '.join(words)} failed:\n{log.read()}")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Cost(elapsed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)
