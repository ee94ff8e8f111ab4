"""Imports go one way, and only papers/ knows a paper. Imports inside functions count too."""

import ast
import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import theorycheck

ROOT = Path(theorycheck.__file__).parent
LAYERS = [
    "core", "formula", "kernel", "theory", "tex", "solver", "models", "empirical", "report",
    "workflows", "run", "sweep", "api", "testing", "pytest_plugin", "__init__", "cli",
    "__main__", "papers",
]  # fmt: skip
HEIGHT = {part: height for height, part in enumerate(LAYERS)}
ONLY = {"models": {"core", "formula", "theory"}, "report": {"core", "formula"}}
PAPERS_WORDS = re.compile(
    r"attention|backdoor|perceptron|poison|lambda_tilde|logit|softmax|token(?!_hex)|trigger"
    r"|good.run|(?:dense|span|flow|limit) engine|dense, span"
)
LEXERS = ("formula", "tex", "latex_safety")
"""These have tokens of their own."""


def imports(path, source):
    """The dotted name of everything of ours that a module imports."""
    package = ".".join(("theorycheck", *path.parent.parts))
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
        yield from (name.split(".")[1:] for name in names if name.startswith("theorycheck."))


def breaches(path, source):
    own = [part.removesuffix(".py") for part in path.parts]
    for target in imports(path, source):
        upward = HEIGHT.get(target[0], HEIGHT["api"]) > HEIGHT[own[0]]
        other_paper = target[0] == "papers" and target[:2] != own[:2]
        barred = target[0] not in {own[0], *ONLY.get(own[0], target[:1])}
        if upward or barred or other_paper or (own[0] == "papers" and target[0] == "cli"):
            yield f"{path} imports {'.'.join(target)}"


def sources():
    return [(p.relative_to(ROOT), p.read_text(encoding="utf-8")) for p in ROOT.rglob("*.py")]


def test_imports_go_one_way():
    assert [breach for path, source in sources() for breach in breaches(path, source)] == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("theory/a.py", "def f():\n    from theorycheck import solver"),
        ("kernel/a.py", "from ..solver import search"),
        ("models/a.py", "from theorycheck import solver"),
        ("report/a.py", "from theorycheck.theory import Setting"),
        ("workflows/a.py", "from theorycheck import check"),
        ("cli/a.py", "import theorycheck.papers.perceptron"),
        ("papers/perceptron.py", "from .attention_backdoor import model"),
    ],
)
def test_a_wrong_import_would_be_seen(path, source):
    assert len(list(breaches(Path(path), source))) == 1


def order_siblings(files):
    """Raises if the files and folders inside any one folder import each other in a circle."""
    modules = {path.with_suffix("").parts for path, _ in files}
    needs = defaultdict(set)
    for path, source in files:
        own = path.with_suffix("").parts
        for name in map(tuple, imports(path, source)):
            forms = (name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__"))
            if (target := next(filter(modules.__contains__, forms))) != own:
                depth = 1 + next(
                    i for i, (a, b) in enumerate(zip(own, target, strict=False)) if a != b
                )
                needs[own[:depth]].add(target[:depth])
    return list(TopologicalSorter(needs).static_order())


def test_no_imports_form_a_circle_at_any_depth():
    order = order_siblings(sources())
    assert order.index(("solver", "search")) < order.index(("solver", "lemmas"))


@pytest.mark.parametrize(
    "files",
    [
        {"a/b/c.py": "from . import d", "a/b/d.py": "def f():\n    from .c import g"},
        {"a/b/c.py": "from ..e import x", "a/e.py": "from .b.d import y", "a/b/d.py": ""},
    ],
)
def test_a_circle_would_be_seen(files):
    with pytest.raises(CycleError):
        order_siblings([(Path(name), source) for name, source in files.items()])


def papers_words(path, source):
    """In code, messages and comments alike. A command's help may use a paper as its example."""
    text = re.sub(r"Example: .*", "", source).lower()
    lexes = set(LEXERS) & set(path.with_suffix("").parts)
    return [word for word in PAPERS_WORDS.findall(text) if not (lexes and word == "token")]


def test_only_papers_know_a_paper():
    """One constant names the default theory."""
    generic = [(path, source) for path, source in sources() if path.parts[0] != "papers"]
    found = [(path.as_posix(), w) for path, source in generic for w in papers_words(path, source)]
    assert found == [("core/__init__.py", "attention"), ("core/__init__.py", "backdoor")]


@pytest.mark.parametrize(
    "source", ["# for each token", "help = 'the flow engine'", "max_logit = 1"]
)
def test_a_papers_word_would_be_seen(source):
    assert papers_words(Path("cli/a.py"), source)


def private_imports(path, source):
    for *package, name in imports(path, source):
        if package[:1] != ["papers"]:
            module = import_module(".".join(("theorycheck", *package)))
            exported = len(package) <= 1 and name in getattr(module, "__all__", ())
            if not (exported and hasattr(module, name)):
                yield f"{path} imports {'.'.join((*package, name))}"


def test_a_paper_uses_only_what_a_users_paper_can():
    papers = [(path, source) for path, source in sources() if path.parts[0] == "papers"]
    assert [found for path, source in papers for found in private_imports(path, source)] == []


@pytest.mark.parametrize(
    "source",
    [
        "from theorycheck.models.stages import Case",
        "from theorycheck.models import tables",
        "def f():\n    from ..theory.claims import load_claims",
        "import theorycheck.formula.rigorous",
    ],
)
def test_a_private_import_would_be_seen(source):
    assert len(list(private_imports(Path("papers/a.py"), source))) == 1
