import tomllib
from pathlib import Path

import pytest

import theorycheck as tc


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "paper").mkdir()
    monkeypatch.chdir(tmp_path / "paper")


@pytest.fixture
def imported():
    """Import a main file with this text. Gives the result, and the draft's tables."""

    def run(text, **files):
        for name, content in {"main": text, **files}.items():
            Path(f"{name}.tex").write_text(content, encoding="utf-8")
        result = tc.import_paper("main.tex", out="draft")
        return result, tomllib.loads(result.theory.read_text("utf-8"))

    return run


@pytest.fixture
def formulas(imported):
    """The formula of each claim in the draft, or None."""
    return lambda *text, **files: [
        claim.get("formula") for claim in imported(*text, **files)[1]["claims"].values()
    ]
