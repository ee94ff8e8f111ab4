"""Checking a saved answer again.

What has to be shown is worked out from the answer's own verdict, its formula and the theory's
file. A certificate supplies only the steps, so it cannot choose an easier statement to prove.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.errors import InputError, located
from theorycheck.core.files import read_json
from theorycheck.core.schemas import require_schema
from theorycheck.core.verdict import Outcome
from theorycheck.kernel.rules import InvalidProofError
from theorycheck.solver.coverage import not_covered
from theorycheck.solver.obligations import OBLIGATIONS, TrustedError
from theorycheck.solver.settings import SCHEMA
from theorycheck.theory import Theory, load_setting
from theorycheck.theory.clauses import assuming

Saved = Mapping[str, Any] | str | Path


@dataclass(frozen=True)
class Finding:
    statement: str
    outcome: Outcome
    note: str = ""


@dataclass(frozen=True)
class Certification(Displayable):
    theory: str
    findings: tuple[Finding, ...]
    not_covered: tuple[str, ...]
    """The answer's keys that were not checked, such as `conflicts.minimal`."""

    @property
    def outcome(self) -> Outcome:
        """`holds` if every statement is verified; `undecided` if one has no certificate."""
        return Outcome.of_all([f.outcome for f in self.findings] or [Outcome.UNDECIDED])

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"The saved answer against {self.theory}: {self.outcome}")
        if self.findings:
            rows = [(each.statement, each.outcome, each.note) for each in self.findings]
            yield Table(("statement", "outcome", ""), rows)
        else:
            yield "The answer asserts nothing that could be checked."
        if self.not_covered:
            yield f"Not covered: {', '.join(self.not_covered)}."

    def to_json(self) -> dict[str, Any]:
        findings = [vars(each) for each in self.findings]
        return {
            "schema": SCHEMA,
            "outcome": self.outcome,
            "findings": findings,
            "not_covered": list(self.not_covered),
        }


def certify(answer: Saved, *, theory: Theory | str | Path | None = None) -> Certification:
    """Verify the JSON of `solve`, `prove` or `scaling`, or a file of it."""
    with opened(answer) as saved:
        fits = str(saved.get("command")) in OBLIGATIONS
        foreign = "This is not the --json output of solve, prove or scaling."
        require_schema(saved.get("schema"), SCHEMA, fits=fits, otherwise=foreign)
        with refusing_damage():
            setting = load_setting(
                dict(saved["stated"]),
                theory=theory or str(saved["theory"]),
                constrained=saved["command"] not in ("solve", "repair"),
            )
            setting = replace(setting, theory=assuming(setting.theory, saved.get("also", [])))
            obligations = OBLIGATIONS[saved["command"]](setting, saved)
            findings = tuple(finding(*pair) for pair in obligations)
            return Certification(setting.theory.name, findings, not_covered(saved))


@contextmanager
def opened(answer: Saved) -> Iterator[Mapping[str, Any]]:
    """Inside this, an error names the file."""
    if not isinstance(answer, str | Path):
        yield answer
        return
    with located(str(answer)):
        saved = read_json(Path(answer), "Give the --json output of solve, prove or scaling.")
        yield saved if isinstance(saved, dict) else {}


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"The answer lacks the key {error}.") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError):
        raise InputError("The answer is damaged: a value has the wrong form.") from None


def finding(statement: str, verify: Callable[[], None]) -> Finding:
    try:
        verify()
    except TrustedError as error:
        return Finding(statement, Outcome.UNDECIDED, str(error))
    except (InvalidProofError, InputError) as error:
        return Finding(statement, Outcome.FAILS, str(error))
    return Finding(statement, Outcome.HOLDS)
