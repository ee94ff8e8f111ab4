"""An editable install finds files that a wheel may have left out."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout(tmp_path):
    site = tmp_path / "site"

    def python(*arguments, cwd=tmp_path):
        environment = os.environ | {"PYTHONPATH": str(site), "PYTHONIOENCODING": "utf-8"}
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=CHECKOUT)
    (wheel,) = tmp_path.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    folder = python("-c", "from theorycheck.theory import catalog; print(catalog.FOLDER)")
    assert Path(folder.strip()) == site / "theorycheck" / "assumptions"
    assert (site / "theorycheck" / "py.typed").is_file()

    command = ("-m", "theorycheck")
    assert "holds" in python(*command, "check", "in-regime")
    assert "refuted" in python(*command, "replay", "eq8")
    assert "mistakes" in python(*command, "simulate", "perceptron-small")
    python(*command, "init", "first")
    assert "wrong" in python(*command, "simulate", "first/setting.toml")
    python(*command, "init", "paper", "--from", "descent")
    python(*command, "verify", "paper/setting.toml", "--model", "paper/model.py", "--out", "out")
    assert (tmp_path / "out" / "report.html").is_file()
