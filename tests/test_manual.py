"""The manual's commands and code run, its links lead somewhere, and each --help has an example."""

import re
import shlex
from pathlib import Path

import pytest

from theorycheck.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(sh|python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ theorycheck (.*)\n((?:[^$].*\n|\n)*)", code, re.M
            ):
                printed = " ".join(cli(*shlex.split(command)).out.split())
                for excerpt in shown.split("…"):
                    assert " ".join(excerpt.split()) in printed
        else:
            for line in code.replace("\\\n", "").splitlines():
                match shlex.split(line, comments=True):
                    case ["theorycheck", *arguments]:
                        finished = cli(*arguments)
                        assert finished.status != 2, f"{line}\n{finished.err}"
                    case ["cd", folder]:
                        monkeypatch.chdir(folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    links = re.findall(r"\]\(([^)#:\s]+)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_an_example_and_a_place_in_the_manual(cli, command):
    assert re.search(
        f"Example: .*theorycheck {command}", " ".join(cli(command, "--help").out.split())
    )
    assert f"| `{command}" in (ROOT / "docs" / "commands.md").read_text("utf-8")
