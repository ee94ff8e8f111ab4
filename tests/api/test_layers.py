"""Imports go one way, and only papers/ knows a paper. Imports inside functions count too."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import theorycheck

ROOT = Path(theorycheck.__file__).parent
# A part may import those on earlier lines. Those that share a line may import each other.
LAYERS = [
    "errors verdict progress binomial pytest_plugin",
    "files display",
    "formula",
    "theory",
    "claims",
    "solver",
    "run",
    "model evidence external",
    "sweep",
    "report",
    "verification templates",
    "api testing __init__",
    "cli __main__",
    "papers",
]
HEIGHT = {part: height for height, line in enumerate(LAYERS) for part in line.split()}
PAPERS_WORDS = ("attention_backdoor", "attention-backdoor", "perceptron", "poison", "lambda_tilde")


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
        if upward or other_paper or (own[0] == "papers" and target[0] == "cli"):
            yield f"{path} imports {'.'.join(target)}"


def sources():
    return [(p.relative_to(ROOT), p.read_text(encoding="utf-8")) for p in ROOT.rglob("*.py")]


def test_imports_go_one_way():
    assert [breach for path, source in sources() for breach in breaches(path, source)] == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("theory/a.py", "def f():\n    from theorycheck import solver"),
        ("solver/kernel/a.py", "from ...evidence import search"),
        ("sweep/a.py", "from theorycheck import check"),
        ("cli/a.py", "import theorycheck.papers.perceptron"),
        ("papers/perceptron.py", "from .attention_backdoor import model"),
    ],
)
def test_a_wrong_import_would_be_seen(path, source):
    assert len(list(breaches(Path(path), source))) == 1


def test_only_papers_know_a_paper():
    """Help texts may use one as their example, and one constant names the default theory."""
    found = []
    for path, source in sources():
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""
        code = ast.unparse(tree).lower() if path.parts[0] != "papers" else ""
        found += [(path.as_posix(), word) for word in PAPERS_WORDS for _ in range(code.count(word))]
    assert found == [("theory/catalog.py", "attention-backdoor")]
