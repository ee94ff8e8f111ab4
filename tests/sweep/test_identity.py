"""A sweep resumes when its cells mean the same, and otherwise leaves the folder as it is."""

import importlib
import os
import shutil
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import theorycheck as tc
from theorycheck.models.code.fingerprints import fingerprint

THEORY = """
include = ["claims.toml"]
[symbols]
x = { about = "a length" }
scale = { default = 1 }
[definitions]
least = "0.5"
far = "4"
spare = "x^2"
[options]
seed = { type = "integer", default = 0 }
[constraints]
small = "x <= 100"
[assumptions]
A = "x >= least"
"""
CLAIMS = '[measurements]\ny = {}\n[claims.bound]\nabout = "It is small."\nformula = "y <= 3"\n'
MODEL = "{top}\ndef run(setting, rng):\n    {inside}\n    yield {{'y': setting['x'] * {factor}}}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    write({"theory.toml": THEORY, "claims.toml": CLAIMS, "model.py": model("", "", "2")})
    yield
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "kit" or str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]


def model(top, inside, factor):
    return MODEL.format(top=top, inside=inside, factor=factor)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def edit(name, old, new):
    text, dated = Path(name).read_text(), Path(name).stat().st_mtime
    assert old in text
    Path(name).write_text(text.replace(old, new))
    os.utime(name, (dated, dated))  # as within one second, which cached bytecode cannot tell


def swept(out="out", **options):
    options = {"theory": "theory.toml", "model": "model.py", "jobs": 1, "plots": False} | options
    return tc.run_sweep(None, {"x": "1,far"}, out=out, **options)


def assert_refused(cause, **options):
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    with pytest.raises(tc.InputError, match=rf"another {cause}\)"):
        swept(**options)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize(
    ("claims", "name", "old", "new"),
    [
        (True, "theory.toml", "a length", "a width"),
        (True, "theory.toml", "x >= least", "least <= x"),
        (True, "theory.toml", '"0.5"', '"0.50"'),
        (True, "claims.toml", "It is small.", "It is short."),
        (True, "model.py", "def run", "# A remark.\ndef run"),
        (False, "theory.toml", "x^2", "x^3"),
        (False, "theory.toml", "A =", "B ="),
        (False, "claims.toml", "y <= 3", "y <= 9"),
    ],
)
def test_an_edit_that_changes_no_cell_resumes(claims, name, old, new):
    rows = swept(claims=claims).rows
    edit(name, old, new)
    again = swept(claims=claims)
    assert (again.resumed, again.rows, swept("new", claims=claims).rows) == (2, rows, rows)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("theory.toml", "x >= least", "x > least", "theory"),
        ("theory.toml", '"0.5"', '"2"', "theory"),
        ("theory.toml", "x <= 100", "x <= 2", "theory"),
        ("theory.toml", 'about = "a length"', 'where = "x > 2"', "theory"),
        ("theory.toml", "default = 1", "default = 2", "setting"),
        ("theory.toml", "default = 0", "default = 1", "setting"),
        ("theory.toml", '"4"', '"5"', "grid"),
        ("claims.toml", "y <= 3", "y <= 9", "choice of claims"),
    ],
)
def test_an_edit_that_may_change_a_cell_is_refused(name, old, new, cause):
    swept(claims=(claims := name == "claims.toml"))
    edit(name, old, new)
    assert_refused(cause, claims=claims)


def test_a_project_may_move():
    write({"model.py": model("import helper", "", "helper.K"), "helper.py": "K = 2"})
    swept()
    shutil.copytree(".", "moved", ignore=shutil.ignore_patterns("moved"))
    Path("moved/model.py").rename("moved/renamed.py")
    assert swept(theory="moved/theory.toml", model="moved/renamed.py").resumed == 2


IMPORTS = {
    "direct": ("from deep import K", "", "K", "deep.py"),
    "indirect": ("from helper import K", "", "K", "deep.py"),
    "lazy": ("", "import helper", "helper.K", "deep.py"),
    "package": ("", "from kit import inner", "inner.K", "kit/deep.py"),
    "namespace": ("", "import kit.sub.deep", "kit.sub.deep.K", "kit/sub/deep.py"),
    "by name": ("import importlib", "", "importlib.import_module('deep').K", "deep.py"),
    "computed": ("", "name = 'de' + 'ep'", "__import__(name).K", "deep.py"),
    "on its path": (
        "import os, sys; sys.path.append(os.path.abspath('lib'))",
        "import deep",
        "deep.K",
        "lib/deep.py",
    ),
}


@pytest.mark.parametrize("kind", IMPORTS)
def test_a_file_that_the_model_imports_is_part_of_it(kind):
    *parts, deep = IMPORTS[kind]
    write({"model.py": model(*parts), deep: "K = 2", "helper.py": "from deep import K"})
    write(
        {"kit/inner.py": "from .deep import K"}
        | ({"kit/__init__.py": ""} if kind == "package" else {})
    )
    assert swept().array("y").tolist() == [2, 8]
    edit(deep, "2", "3")
    assert_refused("model")
    assert swept("new").array("y").tolist() == [3, 12]
    edit(deep, "3", "2")
    assert swept().resumed == 2


def test_workers_run_the_edited_file():
    write({"model.py": model("", "import helper", "helper.K"), "helper.py": "K = 2"})
    assert swept(jobs=2).array("y").tolist() == [2, 8]
    edit("helper.py", "2", "3")
    assert swept("new", jobs=2).array("y").tolist() == [3, 12]


def test_two_models_each_import_the_file_beside_them():
    for k in (2, 3):
        write({f"{k}/model.py": model("", "import helper", "helper.K"), f"{k}/helper.py": f"K={k}"})
    for out, k in enumerate((2, 3, 2)):
        assert swept(f"out{out}", model=f"{k}/model.py").array("y").tolist() == [k, 4 * k]


def test_an_import_path_that_the_caller_restores_brings_in_no_other_models_file():
    earlier = []
    for k in (2, 3, 4):
        write({f"{k}/model.py": model("import helper", "", "helper.K"), f"{k}/helper.py": f"K={k}"})
        assert swept(f"out{k}", model=f"{k}/model.py").array("y").tolist() == [k, 4 * k]
        sys.path[:] = earlier = earlier or list(sys.path)


def test_an_edit_during_a_sweep_stops_it_and_mixes_no_rows():
    write({"model.py": model("import helper", "", "helper.K"), "helper.py": "K = 2"})
    with pytest.raises(tc.InputError, match="when the sweep began"):
        swept(progress=lambda task, share: share == 0.5 and edit("helper.py", "2", "3"))
    edit("helper.py", "3", "2")
    assert ((result := swept()).resumed, result.array("y").tolist()) == (1, [2, 8])


@pytest.mark.parametrize(
    ("top", "inside", "factor"),
    [
        ("K = 2", "", "K"),
        ("K = {'k': [2]}", "", "K['k'][0]"),
        ("import numpy as np\nK = np.array([2])", "", "K[0]"),
        ("def g(): return 2\ndef f(): return g()", "", "f()"),
        ("def f(k=2): return k", "", "[f() for _ in 'a'][0]"),
        ("import functools\n@functools.cache\ndef f(): return 2", "", "f()"),
        ("class A:\n  @staticmethod\n  def f(): return 2\nclass B(A): pass\nb = B()", "", "b.f()"),
        ("import dataclasses\n@dataclasses.dataclass\nclass A:\n  k: int\na = A(2)", "", "a.k"),
    ],
)
def test_a_function_counts_with_what_it_uses_and_no_more(top, inside, factor):
    def loaded(text):
        write({"script.py": text})
        shutil.rmtree("__pycache__", ignore_errors=True)
        sys.modules.pop("script", None)
        importlib.invalidate_caches()
        return importlib.import_module("script").run

    sys.path.append(str(Path.cwd()))
    text = model(top, inside, factor)
    assert swept(model=loaded(text)).array("y").tolist() == [2, 8]
    assert swept(model=loaded(f"unused = 1\n{text}")).resumed == 2
    assert_refused("model", model=loaded(text.replace("2", "3")))


@pytest.mark.parametrize(
    ("top", "inside"),
    [("import helper", ""), ("", "import helper"), ("", "helper = __import__('helper')")],
)
def test_a_function_counts_with_the_files_that_it_imports(top, inside):
    write({"script.py": model(top, inside, "helper.K"), "helper.py": "from deep import K"})
    write({"deep.py": "K = 2"})
    sys.path.append(str(Path.cwd()))
    run = importlib.import_module("script").run
    assert (swept(model=run).resumed, swept(model=run).resumed) == (0, 2)
    edit("deep.py", "2", "3")
    assert_refused("model", model=run)


def test_a_function_counts_with_the_values_bound_to_it():
    def scaled(setting, rng, k):
        yield {"y": k}

    def closed(k):
        return lambda setting, rng: [{"y": k}]

    for make in (closed, lambda k: partial(scaled, k=k)):
        assert fingerprint(make(2)) == fingerprint(make(2)) != fingerprint(make(3))


def test_what_a_function_keeps_for_itself_is_no_change():
    calls, seen, count = [], {}, 0
    square = cache(lambda x: x * x)

    def run(setting, rng):
        nonlocal count
        count += 1
        calls.append(setting["x"])
        seen[setting["x"]] = np.sqrt(square(setting["x"]))
        yield {"y": seen[setting["x"]]}

    assert (swept(model=run).resumed, swept(model=run).resumed, calls) == (0, 2, [1, 4])


def test_an_edit_of_the_models_definitions_is_another_sweep():
    edit("claims.toml", "y = {}", 'y = { formula = "2*x" }')
    swept(claims=False)
    edit("claims.toml", "2*x", "3*x")
    with pytest.raises(tc.InputError, match="another theory"):
        swept(claims=False)
