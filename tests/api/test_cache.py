"""A cached `verify` gives exactly what one without the cache gives, after every kind of edit."""

import json
import pickle
import shutil
import subprocess
import sys
from importlib import util
from pathlib import Path
from unittest import mock

import pytest

import theorycheck as tc
from theorycheck.core import cache
from theorycheck.core.cache import digests, store
from theorycheck.solver.lemmas.proofs import Prover
from theorycheck.solver.scripts.library import Library
from theorycheck.theory.claims import loading
from theorycheck.workflows.verifying import runs

FILES = {
    "theory.toml": """
name = "halving"
examples = ["setting.toml"]
include = ["more.toml"]
[symbols]
eta = { where = "0 < eta < 1" }
K = { default = 2 }
[options]
steps = { type = "integer", default = 20 }
[definitions]
rate = "1 - eta"
[assumptions]
A1 = "eta <= 1/2"
[measurements]
x = { positive = true }
y = {}
[facts]
order = "y <= x"
[premises]
tiny = "eta <= 1/5"
[repairs.sign]
definitions = { rate = "1 - eta/2" }
[claims]
base = { formula = "y <= rate*x", about = "one step" }
next = { formula = "y <= x", uses = ["base"], proof = [] }
last = { formula = "y <= K*x", uses = ["next"], proof = ["order"], when = "K >= 1" }
small = { formula = "eta <= 1/4", assumes = ["tiny"] }
given = { formula = "y >= x/2", assumes = ["small"] }
summed = { formula = "running_sum(y) <= running_sum(x)", plot = "sums" }
[claims.wrong]
formula = "y >= (rate + eta)*x - eta*x/4"
repairs = ["sign"]
repaired = { formula = "y <= rate*x" }
""",
    "more.toml": """
[lemmas.square]
formula = "eta^2 <= eta"
[claims.scripted]
formula = "eta^2 <= 1"
[proofs.scripted]
by = "square"
""",
    "setting.toml": 'theory = "theory.toml"\neta = 0.1\n',
    "model.py": """
from pathlib import Path
from halving_start import START

def run(setting, rng):
    x, push = START, float(Path(__file__).with_name("push.txt").read_text())
    for _ in range(setting["steps"]):
        yield {"x": x, "y": (y := (1 - setting["eta"]) * x * push)}
        x = y
""",
    "halving_start.py": "START = 1.0\n",
    "push.txt": "1",
    "counterexamples/theory/wrong.json": json.dumps(
        {
            "schema": 2, "theory": "theory.toml", "claim": "wrong", "form": "printed",
            "stage": "run", "setting": {"eta": 0.25}, "extras": {},
        }
    ),
}  # fmt: skip
EDITS = {
    "a formula": ("theory.toml", "y <= K*x", "2*K*y <= x"),
    "a lemma that others use": ("theory.toml", '"y <= rate*x", about', '"y <= 2*x", about'),
    "an assumed claim": ("theory.toml", '"eta <= 1/4"', '"eta <= 1/20"'),
    "a hypothesis that is inherited": ("theory.toml", 'about = "one step"', 'assumes = ["tiny"]'),
    "a guard": ("theory.toml", "K >= 1", "K >= 3"),
    "prose": ("theory.toml", "one step", "a step"),
    "a claim that a plot names": ("theory.toml", '"y <= x", uses', '"y < x", uses'),
    "what is plotted": ("theory.toml", ', plot = "sums"', ""),
    "a new claim": ("theory.toml", "[claims]", '[claims]\nnew = { formula = "x <= 1/2" }'),
    "a removed claim": ("theory.toml", "given = ", "# given = "),
    "a definition": ("theory.toml", '"1 - eta"', '"1 - 2*eta"'),
    "an assumption": ("theory.toml", "eta <= 1/2", "eta <= 1/20"),
    "a domain": ("theory.toml", "0 < eta < 1", "0 < eta < 2"),
    "a default": ("theory.toml", "default = 2 ", "default = 1 "),
    "a premise": ("theory.toml", "eta <= 1/5", "eta <= 1/3"),
    "a fact": ("theory.toml", 'order = "y <= x"', 'order = "2*y <= x"'),
    "a repair": ("theory.toml", "1 - eta/2", "1 - 2*eta"),
    "a written lemma": ("more.toml", "eta^2 <= eta", "eta^2 <= eta/2"),
    "a written proof": ("more.toml", 'by = "square"', 'steps = ["eta > 2"]\nby = [1]'),
    "the setting": ("setting.toml", "0.1", "0.6"),
    "a recorded case": ("counterexamples/theory/wrong.json", "0.25", "0.75"),
    "the model": ("model.py", "x = y", "x = y / 2"),
    "a file that it imports": ("halving_start.py", "1.0", "3.0"),
    "a file that it reads": ("push.txt", "1", "2"),
}  # fmt: skip


def verified(folder, *, cache=True):
    with mock.patch.object(loading, "_LOADED", {}):  # as in a new process, which has no proofs yet
        model = next(folder.glob("model.py"), None)
        found = tc.verify(theory=folder / "theory.toml", model=model, cache=cache)
    return found.to_json()


def write(folder, files=FILES):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("paper"), tmp_path_factory.mktemp("home")
    write(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(home))
        return folder, home / "theorycheck", verified(folder)


@pytest.fixture
def warm(first):
    """The files as they were at first, a cache of their verification, and its record."""
    folder, kept, record = first
    write(folder)
    shutil.copytree(kept, store.home())
    return folder, record


@pytest.fixture
def work(monkeypatch):
    """The ids of what is tested on a run, proved or checked."""
    done = set()

    def watch(owner, name, ids):
        real = getattr(owner, name)

        def watched(*given, **named):
            done.update(ids(*given))
            return real(*given, **named)

        monkeypatch.setattr(owner, name, watched)

    watch(runs, "at_setting", lambda claims, tested, *_: [claim.id for claim in tested])
    watch(runs, "_described", lambda *_: ["the run"])
    watch(Prover, "_prove", lambda _, claim: [claim.id])
    watch(Library, "_check_steps", lambda _, script, *rest: [script.id])
    return done


@pytest.mark.parametrize(("file", "old", "new"), EDITS.values(), ids=EDITS)
def test_an_edit_gives_what_no_cache_gives(warm, file, old, new):
    folder, before = warm
    assert FILES[file].count(old) == 1
    (folder / file).write_text(FILES[file].replace(old, new))
    cached, afresh = verified(folder), verified(folder, cache=False)
    assert cached == afresh
    assert {**afresh, "theory": None} != {**before, "theory": None}


@pytest.mark.parametrize(
    ("edit", "again"),
    [("prose", set()), ("a formula", {"last"}), ("a written lemma", {"square", "scripted"})],
)
def test_only_what_an_edit_reaches_is_done_again(warm, work, edit, again):
    (file, old, new), folder = EDITS[edit], warm[0]
    (folder / file).write_text(FILES[file].replace(old, new))
    verified(folder)
    assert work == again


def test_an_edit_to_our_own_code_empties_it(warm, work, monkeypatch, tmp_path):
    shutil.copytree(digests._PACKAGE / "core", copy := tmp_path / "copy")
    monkeypatch.setattr(digests, "_PACKAGE", copy)
    verified(warm[0])
    work.clear()
    (copy / "numbers.py").write_text("changed = True")
    assert verified(warm[0]) == warm[1]
    assert {"the run", "base", "square"} <= work


def test_nothing_is_kept_of_a_run_during_which_a_file_changed(tmp_path, work):
    write(tmp_path)
    edit = lambda *_: (tmp_path / "halving_start.py").write_text("START = 2.0")  # noqa: E731
    tc.verify(
        theory=tmp_path / "theory.toml", model=tmp_path / "model.py", cache=True, progress=edit
    )
    write(tmp_path)
    work.clear()
    verified(tmp_path)
    assert "the run" in work


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: own[: len(own) // 2],
        lambda own, other: own.replace(b"holds", b"fails"),
        lambda own, other: other,
        lambda own, other: b"",
    ],
)
def test_a_damaged_entry_is_computed_again(warm, damage):
    paths = sorted((store.home() / "results").iterdir())
    contents = [path.read_bytes() for path in paths]
    for path, own, other in zip(paths, contents, contents[1:] + contents[:1], strict=True):
        path.write_bytes(damage(own, other))
    assert verified(warm[0]) == warm[1]


def test_a_cache_that_cannot_be_written_costs_only_time(first):
    write(first[0])
    store.home().write_text("a file in the folder's place")
    assert verified(first[0]) == first[2]


def test_an_entry_runs_no_code(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    store.write({"key": pickle.dumps(Touches())})
    with pytest.raises(KeyError):
        store.unpacked(store.read("key"))
    assert not (tmp_path / "touched").exists()


def test_the_least_used_entries_make_room(monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 25_000)
    store.write({"old": store.packed("o" * 10_000)})
    store.write({"used": store.packed("u" * 10_000)})
    store.os.utime(store.home() / "results" / "old", (0, 0))
    store.write({"new": store.packed("n" * 10_000)})
    assert {path.name for path in (store.home() / "results").iterdir()} == {"used", "new"}


@pytest.mark.parametrize(
    ("a", "b"), [(1, 1.0), (1, True), ("1", 1), ([[1], 2], [1, [2]]), (["a','b"], ["a", "b"])]
)
def test_unlike_values_have_unlike_hashes(a, b):
    assert cache.digest(a) != cache.digest(b)


def test_two_runs_at_once_and_a_third_write_the_same_files(cli, tmp_path):
    write(tmp_path)
    words = [
        "verify",
        "--theory",
        tmp_path / "theory.toml",
        "--model",
        tmp_path / "model.py",
        "--out",
    ]
    both = [
        subprocess.Popen(
            [sys.executable, "-m", "theorycheck", *words, tmp_path / out], stdout=subprocess.DEVNULL
        )
        for out in "ab"
    ]
    statuses = {run.wait() for run in both}
    statuses |= {
        cli(*words, tmp_path / "c").status,
        cli(*words, tmp_path / "d", "--no-cache").status,
    }
    written = [
        {path.name: path.read_bytes() for path in (tmp_path / out).rglob("*.*")} for out in "abcd"
    ]
    assert len(statuses) == 1
    assert "report.html" in written[0]
    assert all(files == written[0] for files in written)


ONE_CLAIM = {
    "theory.toml": 'examples = ["setting.toml"]\nsymbols.eta = { where = "eta < 1" }\n'
    'options.steps = { type = "integer", default = 3 }\nmeasurements.x = {}\nclaims.c = "x <= 1"',
    "setting.toml": "eta = 0.1",
    "data/a.txt": "0.5",
}
MODEL = """
import functools, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np

HERE = Path(__file__).parent

def echoed(x):
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", x)
        return np.load(f"{folder}/x.npy")

def steps(read, setting, rng):
    for t in range(setting["steps"]):
        yield {"x": %s}

run = functools.partial(steps, np.loadtxt)
"""
INHERITED = """
always_assumed = ["X"]
symbols = { a = {}, b = {} }
assumptions.A1 = "exp(a) <= 3/2"
claims.X = { formula = "a <= 1/2", general = true, assumes = ["A1"], uses = ["L"] }
claims.L = { formula = "a <= 1/2", general = true, assumes = ["A1"] }
claims.C = "b*a <= b"
proofs.X.by = "L"
"""
HALVING = """
symbols.T = { type = "integer", default = 5 }
definitions = { "w[0]" = "1", "w[t]" = "w[t-1]/2" }
claims.c = "w[T] <= 1"
"""
UNCONFIRMED = """
symbols.a = { where = "a < 1" }
claims = { L = { formula = "a^2 <= a", confirmed = false }, C = "a^2 <= 1" }
proofs = { L.steps = ["a <= 1"], C.by = "L" }
"""
GUARDED = ONE_CLAIM["theory.toml"].replace(
    '"x <= 1"', '{ formula = "x <= 1", when = "eta >= 1/2" }'
)
SITUATIONS = {
    "a listed folder": (
        {"model.py": MODEL % 'sum(map(read, HERE.glob("data/*.txt")))'}, {"data/b.txt": "0.75"}
    ),
    "another thread": (
        {"model.py": MODEL % 'ThreadPoolExecutor().submit(read, HERE / "data/a.txt").result()'},
        {"data/a.txt": "2"},
    ),
    "where a search starts": (
        {"model.py": MODEL % "t/10", "theory.toml": GUARDED},
        {"setting.toml": "eta = 0.1\nsteps = 50"}
    ),
    "under a claim that all assume": (
        {"theory.toml": INHERITED},
        {"theory.toml": INHERITED.replace('L = { formula = "a', 'L = { formula = "2*a')},
    ),
    "how far a recurrence runs": (
        {"theory.toml": HALVING}, {"theory.toml": HALVING.replace("w[T]", "w[2*T]")}
    ),
}  # fmt: skip


@pytest.mark.parametrize(("files", "edited"), SITUATIONS.values(), ids=SITUATIONS)
def test_what_a_verdict_reads_from_further_off_counts_too(tmp_path, files, edited):
    write(tmp_path, ONE_CLAIM | files)
    before = verified(tmp_path)
    write(tmp_path, edited)
    cached, afresh = verified(tmp_path), verified(tmp_path, cache=False)
    assert cached == afresh != before


def test_the_certificates_under_a_cached_proof_stay_in_the_record(tmp_path):
    write(tmp_path, {"theory.toml": UNCONFIRMED})
    first, second = (verified(tmp_path)["certificates"] for _ in range(2))
    assert "L/1.1" in first
    assert second == first


def test_a_relative_path_is_read_from_the_working_folder(tmp_path, monkeypatch):
    write(tmp_path, ONE_CLAIM | {"model.py": MODEL % 'read("a.txt")', "other/a.txt": "2"})
    standings = []
    for folder in ("data", "other"):
        monkeypatch.chdir(tmp_path / folder)
        standings.append(verified(tmp_path)["statements"][0]["printed"]["standing"])
    assert standings == ["supported", "refuted"]


def test_a_models_own_scratch_file_is_no_input(tmp_path, work):
    write(tmp_path, ONE_CLAIM | {"model.py": MODEL % "echoed(0.5)"})
    verified(tmp_path)
    work.clear()
    verified(tmp_path)
    assert work == set()


def test_nothing_is_kept_if_the_models_data_was_read_unwatched(tmp_path, work, monkeypatch):
    reading = "from pathlib import Path\nX = float((Path(__file__).parent / 'x.txt').read_text())"
    model = "import read_early\n" + MODEL % "read_early.X"
    write(tmp_path, ONE_CLAIM | {"model.py": model, "read_early.py": reading, "x.txt": "0.5"})
    spec = util.spec_from_file_location("read_early", tmp_path / "read_early.py")
    monkeypatch.setitem(sys.modules, "read_early", util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules["read_early"])
    verified(tmp_path)
    work.clear()
    verified(tmp_path)
    assert "the run" in work


def test_an_interruption_keeps_the_runs_that_are_finished(warm, work):
    def interrupt(task, share):
        if "Solving around second" in task:
            raise KeyboardInterrupt

    folder = warm[0]
    write(folder, {"first.toml": "eta = 0.2", "second.toml": "eta = 0.3"})
    given = {"theory": folder / "theory.toml", "model": folder / "model.py", "cache": True}
    with pytest.raises(KeyboardInterrupt):
        tc.verify(folder / "first.toml", folder / "second.toml", progress=interrupt, **given)
    work.clear()
    tc.verify(folder / "first.toml", **given)
    assert work == set()
