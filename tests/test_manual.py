"""The manual's commands and code run, its links lead somewhere, and each --help has an example."""

import re
import shlex
import shutil
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from theorycheck.cli import COMMANDS
from theorycheck.core import clock

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    """Each block that is run or saved: its language, its text, and any file that it goes to."""
    told = r"(?:(?:Save|Add) [^`\n]+ `([\w.]+)`:\n\n)?"
    blocks = re.findall(told + r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [block for block in blocks if block[0] or block[1] in ("sh", "python", "console")]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
@pytest.mark.slow
def test_a_pages_examples_run_in_order(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A search that the clock ends must print the same on a slow machine.
    monkeypatch.setattr(clock, "time", SimpleNamespace(thread_time=lambda: time.thread_time() / 2))
    names = {}
    for file, language, code in examples(page):
        if file:
            with Path(file).open("a", encoding="utf-8") as stream:
                stream.write(code)
        elif language == "python":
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
                    case ["mkdir", folder]:
                        Path(folder).mkdir()
                    case ["mv", source, target]:
                        shutil.move(source, target)


def places_in(page):
    text = page.read_text("utf-8")
    titles = re.findall(r"^#+ (.*)", text, re.M)
    slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    return {*slugs, *re.findall(r'<a id="([^"]+)"', text)}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_links_lead_to_files_and_headings(page):
    def leads(file, place):
        target = page.parent / file if file else page
        return target.exists() and (not place or place in places_in(target))

    links = re.findall(r"\]\(([^)#:\s]*)(?:#([^)]*))?\)", page.read_text("utf-8"))
    assert [link for link in links if not leads(*link)] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_an_example_and_a_place_in_the_manual(cli, command):
    assert re.search(
        f"Example: .*theorycheck {command}", " ".join(cli(command, "--help").out.split())
    )
    assert f"| `{command}" in (ROOT / "docs/reference/commands.md").read_text("utf-8")


def test_the_version_is_the_projects(cli):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    finished = cli("--version")
    assert (finished.status, finished.out) == (0, f"theorycheck {project['version']}\n")
