"""Looking things up in a record. Nothing here tests a claim: it sorts verdicts already given."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from theorycheck.core.curves import FormName
from theorycheck.report.migrating import upgraded
from theorycheck.report.schema import (
    ClauseEntry,
    FormEntry,
    Record,
    RunEntry,
    Statement,
    VerdictEntry,
)

_AT_A_SETTING: Final = ("trajectory", "arithmetic", "statistics")


def forms(statement: Statement) -> Iterator[tuple[FormName, FormEntry]]:
    yield "printed", statement["printed"]
    if statement["repaired"]:
        yield "repaired", statement["repaired"]


def form_of(statement: Statement, name: FormName) -> FormEntry:
    """One that it is known to have."""
    return next(form for own, form in forms(statement) if own == name)


def name_of(statement: Statement) -> str:
    """What a reader who knows only the paper calls it."""
    return statement.get("title") or statement["place"] or statement["id"]


def whole_of(statement: Statement) -> str:
    """Statements whose names agree up to the first comma are the parts of one whole."""
    return name_of(statement).partition(", ")[0]


def is_refuted(statement: Statement, form: FormName = "printed") -> bool:
    return (found := statement[form]) is not None and found["status"] == "refuted"


def failure(form: FormEntry) -> VerdictEntry | None:
    """The verdict whose case breaks this form: a refutation, or an objection short of one."""
    return form["refutation"] or form["objection"]


def is_printed(statement: Statement) -> bool:
    """Whether the paper asserts it. A condition is a hypothesis, and `ours` is not the paper's."""
    return statement["role"] in ("claim", "theorem")


def form_name(id: str, form: str) -> str:
    return id if form == "printed" else f"{id} (repaired)"


def is_about(verdict: VerdictEntry, run: RunEntry) -> bool:
    """Whether it tells what happened at the run's setting, and not at a case of its own."""
    example = verdict["counterexample"]
    same = not example or all(example["setting"].get(k) == v for k, v in run["values"].items())
    return verdict["basis"] in _AT_A_SETTING and same


@dataclass(frozen=True)
class Finding:
    """One cause of false statements. docs/reference/record.md describes the fields."""

    number: int
    id: str
    title: str
    about: str
    grade: str
    why: str
    caveats: tuple[str, ...]
    claims: tuple[Statement, ...]
    needed_by: tuple[Statement, ...]
    repair: str | None
    """Its key among the theory's repairs, if the theory names this cause."""

    @property
    def results(self) -> list[Statement]:
        """The main results that it breaks itself."""
        return [statement for statement in self.claims if statement["role"] == "theorem"]

    @property
    def is_serious(self) -> bool:
        return self.grade in ("theorem", "gap") if self.grade else bool(self.results)


class Lookup:
    """A record of any release, upgraded, with its statements, verdicts and findings by name."""

    def __init__(self, record: Record) -> None:
        self.record = upgraded(record)
        self.runs = self.record["runs"]
        self.settings = [run for run in self.runs if not run.get("blank")]
        """The runs that are at a setting."""
        self.graded = "findings" in record

    @cached_property
    def statements(self) -> Mapping[str, Statement]:
        return {statement["id"]: statement for statement in self.record["statements"]}

    def label(self, run: RunEntry) -> str:
        """The setting's name, numbered if an earlier run has the same one."""
        namesakes = [other for other in self.runs if other["setting"] == run["setting"]]
        place = next(k for k, other in enumerate(namesakes, 1) if other is run)
        return run["setting"] + f" ({place})" * (place > 1)

    def with_role(self, role: str) -> list[Statement]:
        return [statement for statement in self.statements.values() if statement["role"] == role]

    @cached_property
    def main_results(self) -> Mapping[str, list[Statement]]:
        """The parts of each, by its name."""
        groups: dict[str, list[Statement]] = {}
        for statement in self.with_role("theorem"):
            groups.setdefault(whole_of(statement), []).append(statement)
        return groups

    @cached_property
    def printed(self) -> list[Statement]:
        return list(filter(is_printed, self.statements.values()))

    def verdicts(self, run: RunEntry, id: str, form: str) -> list[VerdictEntry]:
        return [v for v in run["claims"] if v["id"] == id and v["form"] == form]

    def at(self, run: RunEntry, id: str, form: str = "printed") -> Mapping[str, VerdictEntry]:
        """The verdicts on what happened at the run's own setting, by basis."""
        found = {v["basis"]: v for v in self.verdicts(run, id, form) if is_about(v, run)}
        return {basis: found[basis] for basis in _AT_A_SETTING if basis in found}

    def everywhere(self, id: str, form: str) -> list[VerdictEntry]:
        return [verdict for run in self.runs for verdict in self.verdicts(run, id, form)]

    def ancestors(self, id: str) -> list[Statement]:
        return [other for other in self.statements.values() if id in other["dependents"]]

    @cached_property
    def with_growing_constants(self) -> list[Statement]:
        """The paper's unrefuted statements whose constant was seen to grow along valid settings."""

        def grows(statement: Statement) -> bool:
            verdicts = self.everywhere(statement["id"], "printed")
            # Only the trend in time is measured at the run's own setting, which may not be valid.
            return any(
                trend["trend"] == "grows" and (trend["along"] != "time" or v["premises"] != "unmet")
                for v in verdicts
                for trend in v["growth"]
            )

        papers = (s for s in self.statements.values() if s["role"] != "ours" and not is_refuted(s))
        return list(filter(grows, papers))

    @cached_property
    def findings(self) -> list[Finding]:
        """The most serious comes first."""
        return [
            Finding(
                number,
                *(entry["id"], entry["title"], entry["about"], entry["grade"], entry["why"]),
                caveats=tuple(entry["caveats"]),
                claims=tuple(self.named(entry["claims"])),
                needed_by=tuple(self.named(entry["needed_by"])),
                repair=entry["id"] if entry["id"] in self.record["repairs"] else None,
            )
            for number, entry in enumerate(self.record["findings"], 1)
        ]

    def causes(self, statement: Statement) -> list[Finding]:
        return [finding for finding in self.findings if finding.id in statement["causes"]]

    def named(self, ids: Iterable[str]) -> list[Statement]:
        """These statements, in the paper's order."""
        wanted = set(ids)
        return [statement for id, statement in self.statements.items() if id in wanted]

    @cached_property
    def clauses(self) -> Mapping[str, ClauseEntry]:
        return {c["id"]: c for run in self.runs for c in run["assumptions"]["clauses"]}

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        return {name: e["latex"] for name, e in self.record["names"].items() if e["latex"]}
