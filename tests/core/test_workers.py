"""Real commands, stopped while their workers are busy."""

import os
import signal
import subprocess
import sys
import time

import pytest

from theorycheck.core.workers import worker_count

pytestmark = pytest.mark.skipif(
    os.name != "posix" or worker_count() < 2, reason="POSIX signals, and two cores"
)
THEORY = """
examples = ["small.toml", "large.toml"]
[symbols]
n = { type = "integer", default = 3 }
[assumptions]
A = "2 <= n <= 9"
[measurements]
x = {}
[claims]
""" + "".join(f'c{k} = "x <= n + {k}"\n' for k in range(13))
MODEL = """
import os, pathlib, time
if os.getpgid(0) != os.getpid():  # a worker
    pathlib.Path("started").touch()
    {then}

def run(setting, rng):
    # `verify` takes jobs too. Held in one run, it must leave the other to a worker.
    while not pathlib.Path("started").exists():
        time.sleep(0.01)
    yield {{"x": 1}}
"""


def start(folder, command, then):
    (folder / "theory.toml").write_text(THEORY)
    (folder / "small.toml").write_text("n = 2")
    (folder / "large.toml").write_text("n = 9")
    (folder / "model.py").write_text(MODEL.format(then=then))
    # A shell's background job inherits an ignored SIGINT, which a terminal's would not.
    code = "import signal as s, theorycheck.cli as c; s.signal(2, s.default_int_handler); c.main()"
    return subprocess.Popen(
        [sys.executable, "-c", code, command, "--theory=theory.toml", "--model=model.py"],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


@pytest.mark.parametrize(
    ("command", "sent"),
    [("verify", "SIGKILL"), ("verify", "SIGINT"), ("falsify", "SIGTERM"), ("mutate", "SIGKILL")],
)
@pytest.mark.slow
def test_workers_end_with_their_parent(tmp_path, command, sent):
    number = getattr(signal, sent)
    with start(tmp_path, command, "time.sleep(60)") as run:
        while run.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.01)
        (os.killpg if sent == "SIGINT" else os.kill)(run.pid, number)
        try:
            _, errors = run.communicate(timeout=30)  # returns only once the workers have gone too
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            raise
    assert run.returncode == (130 if sent == "SIGINT" else -number)
    assert sent != "SIGINT" or "Traceback" not in errors


@pytest.mark.parametrize("command", ["verify", "falsify"])
@pytest.mark.slow
def test_a_dead_worker_is_no_verdict(tmp_path, command):
    with start(tmp_path, command, "os._exit(1)") as run:
        _, errors = run.communicate(timeout=120)
    assert run.returncode == 2 and "A worker died" in errors and "Traceback" not in errors
