import json
import os
from dataclasses import dataclass

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # two test workers share two cores

import hypothesis
import pytest

from theorycheck.cli import main
from theorycheck.report.record import Report
from theorycheck.report.validating import validate
from theorycheck.theory import load_theory
from theorycheck.workflows.verifying import verification

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _records_open_again(monkeypatch):
    """Whatever a test verifies must also load, once it has been saved."""

    def checked(record):
        validate((report := Report(record)).to_json())
        return report

    monkeypatch.setattr(verification, "Report", checked)


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return Finished(exit.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def write_theory(tmp_path):
    """Load a theory from TOML text; its file is `theory.reference`."""

    def write(text):
        path = tmp_path / "theory.toml"
        path.write_text(text, encoding="utf-8")
        return load_theory(path)

    return write
