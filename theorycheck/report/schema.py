"""The record (report.json) as types. docs/reference/record.md says what each key means.

mypy holds the writers and the views to them, and `validating` holds a loaded file to them. Where
the record embeds another result's JSON (a verdict, `check`, `solve`), only the keys that a view
reads are listed. Further keys are allowed everywhere.

A key that is `Added` came after the first release. A file may lack it, and `migrating` fills it in
before a view sees it. So it is optional to the validator, and required to mypy.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

from theorycheck.core.curves import Curve, FormName
from theorycheck.core.plane import Region
from theorycheck.core.proofs import ClaimProof, LineEntry
from theorycheck.core.proofs import Written as Written

if TYPE_CHECKING:
    from typing import Required as Added
else:
    Added = NotRequired

SCHEMA = 1

Values = Mapping[str, object]
Checked = Literal["holds", "fails", "undecided"]
Role = Literal["claim", "theorem", "condition", "ours"]
Status = Literal["proved", "supported", "measured", "refuted", "undecided"]
StandingName = Literal[
    Status, "follows", "does-not-follow", "letter", "untested", "needs-hypothesis"
]
GradeName = Literal["theorem", "gap", "slip", "reading", ""]


class Scoped(Written):
    scope: str
    scope_about: str


class Definition(Written):
    name: str
    name_latex: str


class Described(TypedDict):
    name: str
    name_latex: str
    about: str
    kind: NotRequired[str]
    domain: NotRequired[list[Written]]


class SideEntry(Written):
    value: object


class PointEntry(TypedDict):
    formula: str
    where: Mapping[str, float | None]
    left: float | None
    right: float | None
    values: Mapping[str, float | None]


class CaseEntry(TypedDict):
    theory: str
    stage: str
    setting: Values
    extras: Values
    ladder: NotRequired[list[Values]]
    stream: NotRequired[str]
    indices: NotRequired[Mapping[str, Mapping[str, int]]]


class GrowthEntry(TypedDict):
    along: str
    at: list[float | None]
    constants: list[float | None]
    trend: Literal["bounded", "grows", "unclear"]
    rate: NotRequired[str]


class VerdictEntry(TypedDict):
    id: str
    form: FormName
    basis: Literal["proof", "arithmetic", "trajectory", "search", "statistics"]
    outcome: Literal[Checked, "measured"]
    premises: Literal["met", "unmet", "undecided"]
    reason: str
    unmet: list[str]
    unsettled: list[str]
    point: PointEntry | None
    sides: NotRequired[list[SideEntry]]
    constant: float | None
    growth: list[GrowthEntry]
    counterexample: CaseEntry | None
    inside_assumptions: bool | None
    untested: Added[str]
    outside: Added[list[str]]
    trusts: Added[list[str]]


class Stated(TypedDict):
    """What a form says, whatever the verdicts."""

    about: str
    formulas: list[Scoped]
    when: list[Written]
    definitions: list[Definition]
    measurements: list[Described]
    symbols: list[Described]
    probability: Written | None
    eventually: NotRequired[bool]
    grow: NotRequired[str]
    rates: list[Written]
    assumes: list[str]
    inherited: list[str]
    in_force: NotRequired[list[str]]


class FormEntry(Stated):
    status: Status
    standing: Added[StandingName]
    why: Added[str]
    trusts: Added[list[str]]
    given_refuted: Added[list[str]]
    refutation: VerdictEntry | None
    objection: Added[VerdictEntry | None]
    as_recorded: bool
    proof: NotRequired[ClaimProof | None]


class Drafted(TypedDict):
    """What an import read, for as long as the author has not confirmed it."""

    latex: str
    doubts: list[str]


class Statement(TypedDict):
    id: str
    title: Added[str]
    place: str
    role: Role
    uses: list[str]
    dependents: list[str]
    rests_on_refuted: list[str]
    rests_on_unrepaired: list[str]
    causes: Added[list[str]]
    draft: NotRequired[Drafted]
    repairs: list[str]
    repaired_by: dict[str, str]
    printed: FormEntry
    repaired: FormEntry | None


class Cause(TypedDict):
    title: str
    about: str


class FindingEntry(Cause):
    id: str
    grade: GradeName
    claims: list[str]  # those that this cause itself breaks, in the order written
    needed_by: list[str]  # the main results that are among them, or rest on them
    why: str
    caveats: list[str]


class FactEntry(TypedDict):
    id: str
    formulas: list[Scoped]
    standing: str
    why: str


class BuiltEntry(TypedDict):
    """An index, a datum, a condition on the data or a definition."""

    kind: str
    name: str
    says: str
    about: str


class ScriptEntry(TypedDict):
    id: str
    about: str
    proved: bool
    why: str
    open_steps: list[int]
    assumes: list[str]
    lines: list[LineEntry]


class ClauseEntry(TypedDict):
    """A number is text where a float would overflow."""

    id: str
    formula: str
    latex: str
    outcome: Checked
    have: float | str | None
    relation: str
    need: float | str | None
    slack: float | str | None
    note: str


class CheckEntry(TypedDict):
    outcome: Checked
    clauses: list[ClauseEntry]
    constants: NotRequired[Values]
    notes: list[str]


class Conflict(TypedDict):
    summary: str
    certificate: object


class Feasibility(TypedDict):
    fixed: Values
    outcome: Literal["feasible", "infeasible", "undecided"]
    values: Values | None
    conflict: list[str]
    conflicts: list[Conflict]
    reason: str


class Nearest(TypedDict):
    changed: Values
    values: Values
    fewest: bool


class Interval(TypedDict):
    low: float
    high: float
    trials: float


class RunEntry(TypedDict):
    setting: str
    blank: NotRequired[bool]
    """No setting was given, and this holds only the assumptions and the verdicts."""
    about: Added[str]
    values: Values
    inferred: list[str]
    hash: str
    seed: object
    assumptions: CheckEntry
    feasibility: Feasibility
    nearest: Nearest | None
    region: Region | None
    accuracy: dict[str, float | None]
    intervals: dict[str, Interval]
    summary: dict[str, float | None]
    engine: str | None
    notes: list[str]
    curves: list[Curve]
    claims: list[VerdictEntry]


class TheoryEntry(TypedDict):
    name: str
    title: str
    citation: str
    notes: str
    reference: str
    hash: str
    claims_hash: str


class Meaning(TypedDict):
    latex: str
    about: str


class Glossary(TypedDict):
    names: Added[dict[str, Meaning]]
    clauses: Added[dict[str, str]]


class Record(Glossary):
    schema: int
    recorded: list[str]
    objections: Added[list[str]]
    surprises: list[str]
    theory: TheoryEntry
    versions: dict[str, str]
    search_seed: float
    model: NotRequired[str | None]
    in_force: Added[list[str]]
    premises: dict[str, str]
    repairs: dict[str, Cause]
    statements: list[Statement]
    findings: Added[list[FindingEntry]]
    facts: Added[list[FactEntry]]
    construction: Added[list[BuiltEntry]]
    lemmas: Added[list[ScriptEntry]]
    certificates: Added[dict[str, Mapping[str, object]]]
    trusted: Added[dict[str, str]]
    runs: list[RunEntry]
