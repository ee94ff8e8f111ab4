"""`init`: a copy of a working theory to start from. Python is kept as text, so none is run."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from theorycheck.core.display import Block, Displayable, Heading
from theorycheck.core.errors import InputError, suggestion
from theorycheck.core.files import require_folder, write_files
from theorycheck.core.verdict import Outcome
from theorycheck.solver.scripts import keeping
from theorycheck.theory import Theory, catalog, load_setting, load_theory
from theorycheck.theory.checking import check

_WITH_A_MODEL = "descent"
"""The one start that is no shipped theory, since its model is a file to edit."""
_MODEL_FILES = ("theory.toml", "setting.toml", "model.py", "test_theory.py")
_MODEL_COMMANDS = (
    "theorycheck check setting.toml",
    "theorycheck solve setting.toml --set eta= --set d= --minimize d",
    "theorycheck prove 'eta*mu <= 1' --theory theory.toml",
    "theorycheck scaling --theory theory.toml --grow d --set mu=1",
    "theorycheck verify setting.toml --model model.py --out report",
    "theorycheck falsify --theory theory.toml --model model.py",
    "theorycheck sweep setting.toml --model model.py --grid eta=0.01,0.05,0.1 --out sweep",
    "pytest",
)
_COMMANDS = (
    "theorycheck check setting.toml",
    "theorycheck simulate setting.toml",
    "theorycheck verify setting.toml --out report",
    "theorycheck falsify --theory theory.toml",
    "pytest",
)
_TEST = """from theorycheck.testing import assumption_tests, claim_tests

test_claims = claim_tests("theory.toml", settings=["setting.toml"])
test_settings = assumption_tests("{valid}")
"""


@dataclass(frozen=True)
class Project(Displayable):
    folder: Path
    files: tuple[Path, ...]
    commands: tuple[str, ...]

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"Wrote {', '.join(_tops(self.folder, self.files))}. Next:")
        yield from (f"  {command}" for command in self.commands)

    def to_json(self) -> dict[str, Any]:
        return {"schema": 1, "files": list(map(str, self.files)), "commands": list(self.commands)}


def init(folder: str | Path, *, theory: str = "novikoff") -> Project:
    """Copy a shipped theory with its settings, and a test. If any file exists, write nothing."""
    place, shipped = Path(folder).expanduser(), catalog.shipped("theory")
    texts: dict[str, str | bytes]
    if theory == _WITH_A_MODEL:
        texts, commands = dict(_with_a_model()), [*_MODEL_COMMANDS]
    elif theory in shipped:
        loaded = load_theory(theory)
        texts = dict(_copy_of(loaded, shipped[theory]))
        commands = [*_COMMANDS] if loaded.examples else ["theorycheck solve setting.toml"]
    else:
        hint = suggestion(str(theory), [*shipped, _WITH_A_MODEL])
        raise InputError(f"No shipped theory is named '{theory}'. {hint}")
    contents = {place / name: text for name, text in texts.items()}
    for parent in dict.fromkeys(path.parent for path in contents):
        require_folder(parent)
    if taken := tuple(filter(os.path.lexists, contents)):
        listed = ", ".join(_tops(place, taken))
        raise InputError(f"{folder} already has {listed}. Choose another folder.")
    write_files(contents)
    entering = f"cd {shlex.quote('./' * str(place).startswith('-') + str(place))}"
    return Project(place, tuple(contents), (entering, *commands))


def _tops(folder: Path, paths: tuple[Path, ...]) -> list[str]:
    """The files and folders in which they lie."""
    parts = (path.relative_to(folder).parts for path in paths)
    return list(dict.fromkeys(top + "/" * bool(rest) for top, *rest in parts))


def _with_a_model() -> Iterator[tuple[str, str]]:
    for name in _MODEL_FILES:
        stored = files(__name__) / _WITH_A_MODEL / (name + ".txt" * name.endswith(".py"))
        yield name, stored.read_text("utf-8")


def _copy_of(theory: Theory, path: Path) -> Iterator[tuple[str, str | bytes]]:
    """Its files as they are written, but with each reference turned to the copy."""
    first, *others = theory.examples or [""]
    settings = {"setting.toml": first} | {f"setting-{name}.toml": name for name in others}
    listed = ", ".join(f'"{name}"' for name in settings)
    yield "theory.toml", _with_key(path, "examples = ", f"[{listed}]")
    for name, example in settings.items():
        source = catalog.locate("setting", example) if example else None
        own = '"theory.toml"'
        yield name, _with_key(source, "theory = ", own) if source else f"theory = {own}\n"
    if first:
        # A paper's own experiment may lie outside its assumptions.
        checked = {name: check(load_setting(each)).outcome for name, each in settings.items()}
        valid = (name for name, outcome in checked.items() if outcome is Outcome.HOLDS)
        yield "test_theory.py", _TEST.format(valid=next(valid, "setting.toml"))
    for name in theory.document.get("include", ()):
        yield name, (path.parent / name).read_text("utf-8")
    if (kept := keeping.beside(path)).exists():
        yield keeping.beside(Path("theory.toml")).as_posix(), kept.read_bytes()
    recorded = path.parent / "counterexamples" / path.stem
    for case in sorted(recorded.rglob("*.json")):
        name = f"counterexamples/theory/{case.relative_to(recorded).as_posix()}"
        back = posixpath.relpath("theory.toml", posixpath.dirname(name))
        yield name, _with_key(case, '  "theory": ', f'"{back}",')


def _with_key(path: Path, key: str, value: str) -> str:
    return re.sub(f"(?m)^{key}.*$", key + value, path.read_text("utf-8"), count=1)
