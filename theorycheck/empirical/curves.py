"""The sides of chosen claims along a run, thinned to a bounded number of points, for plotting.

A claim may speak of many entries, such as every sample. Its sides are kept for the one entry that
comes nearest to failing. How near each comparison comes is kept over all entries and all steps, by
the test that decides the verdict, so that thinning hides no failure and rounding makes none.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theorycheck.core.curves import Curve, Margin
from theorycheck.core.numbers import finite
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Form
from theorycheck.formula.printing import to_latex, to_text
from theorycheck.formula.tree import Call, Comparison, Expr, Reduction
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.evaluating.comparison import compile_comparison, truth
from theorycheck.theory.evaluating.numeric import MEASURED, Evaluator
from theorycheck.theory.evaluating.sides import Compiled, Sides

MOST_POINTS = 240
MOST_CLAIMS = 12
_MOST_ENTRIES = 256
"""The entry to follow is chosen among this many."""
_ROW = np.dtype(
    [(name, float) for name in ("index", "step", "room", "smaller", "larger")] + [("fails", bool)]
)
Array = NDArray[Any]


def plotted(claims: Claims) -> list[Claim]:
    """Those that ask to be, or else the first few. The conditions always are."""
    tested = [claim for claim in claims if "run" in claim.tested_on]
    asserted = [claim for claim in tested if claim.role != "condition"]
    first = [*dict.fromkeys(claim.id for claim in asserted)][:MOST_CLAIMS]
    chosen = {c for c in tested if c.plot} or {c for c in asserted if c.id in first}
    return [claim for claim in tested if claim in chosen or claim.role == "condition"]


def with_sums(claims: Claims, scope: str, curve: Curve) -> Curve:
    """These name other claims, so they are added to a curve that may come from the cache."""
    parts = claims.forms[curve["id"], Form(curve["form"])].parts
    written = (part.condition for part in parts if part.scope == scope)
    for margin, condition in zip(curve["comparisons"], written, strict=True):
        margin["sums"] = _summed(claims, scope, condition)
    return curve


def _summed(claims: Claims, scope: str, written: Comparison) -> list[list[str]]:
    """For each side, the claims that have there the very term that it sums over the steps."""

    def sums_to(side: Expr, step: Comparison) -> bool:
        ends = (written.smaller, step.smaller), (written.larger, step.larger)
        return step.hides_constant == written.hides_constant and all(
            whole == Reduction("running_sum", (term,))
            for whole, term in ends
            # If the other side is written as a sum too, it must be of the same step.
            if whole == side or (isinstance(whole, Call) and whole.function == "running_sum")
        )

    others = [
        (id, p.condition) for id in claims.ids for p in claims.printed(id).parts if p.scope == scope
    ]
    return [
        list(dict.fromkeys(id for id, step in others if side.aggregates and sums_to(side, step)))
        for side in written.parts
    ]


class Curves:
    """A watcher. It follows the claims to plot under each reading of their constants."""

    def __init__(self, claims: Claims, among: Container[Claim] | None = None) -> None:
        self.claims = claims
        self._chosen = [claim for claim in plotted(claims) if among is None or claim in among]
        self._tracks: list[_Track] = []
        self._seen, self._stride = 0, 1

    def __call__(self, plain: Evaluator) -> None:
        try:
            steps = np.ravel(plain.read("", "step"))
        except KeyError:  # a run without steps has no curves
            return
        self._tracks = self._tracks or [
            _Track(claim, scope, reading)
            for claim in self._chosen
            for scope in dict.fromkeys(part.scope for part in claim.parts)
            for reading in ([""] if plain.varying.isdisjoint(claim.mentions) else plain.readings)
        ]
        index = self._seen + np.arange(len(steps))
        self._seen += len(steps)
        while self._seen > MOST_POINTS * self._stride:
            self._stride *= 2
        for track in self._tracks:
            track.add(plain, index, steps, self._stride)

    def by_scope(self, verdicts: Iterable[Verdict]) -> dict[tuple[Claim, str], Curve]:
        """Each under the reading that gave its claim's verdict. They do not have their `sums`."""
        read = {v.name: v.reading for v in verdicts if v.basis is Basis.TRAJECTORY}
        shown: dict[tuple[Claim, str], _Track] = {}
        for track in (track for track in self._tracks if len(track.rows) > 1):
            if (track.claim, track.scope) not in shown or track.reading == read.get(
                track.claim.name
            ):
                shown[track.claim, track.scope] = track
        return {
            key: finite(track.to_json(self.claims, _entry(track, shown.values())))
            for key, track in shown.items()
        }


def _entry(track: "_Track", tracks: Iterable["_Track"]) -> int:
    """The entry that comes nearest to failing in either form, so that both show the same run."""
    key = track.claim.id, track.scope, track.least.shape
    forms = [t.least for t in tracks if (t.claim.id, t.scope, t.least.shape) == key]
    return int(np.min(forms, axis=0).argmin())


class _Margin:
    """One comparison's worst point in each stretch of steps.

    Its `room` is its slack or, if it hides a constant, minus the constant that it needs.
    """

    def __init__(self, test: Compiled) -> None:
        self.test = test
        self.rows = self.last = np.empty(0, _ROW)
        self.first_failure: float | None = None

    def room(self, smaller: Array, larger: Array) -> Array:
        if self.test.written.hides_constant:
            return np.where(smaller <= 0, 0, np.where(larger > 0, -smaller / larger, -np.inf))
        slack: Array = (larger - smaller) / (np.maximum(np.abs(smaller), np.abs(larger)) + 1e-300)
        slack = np.where(np.isinf(larger - smaller), np.sign(larger - smaller), slack)
        return -np.abs(slack) if self.test.written.operator == "==" else slack

    def suspects(self, room: Array) -> bool:
        if self.test.written.hides_constant:
            return bool(np.isneginf(room).any())
        return bool((room < (MEASURED if self.test.written.strict else 0)).any())

    def add(self, rows: Array, stride: int) -> None:
        if self.first_failure is None and rows["fails"].any():
            self.first_failure = float(rows["step"][rows["fails"].argmax()])
        self.last, rows = rows[-1:], np.concatenate([self.rows, rows])
        stretch = np.ceil(rows["index"] / stride)
        order = np.lexsort((rows["room"], ~rows["fails"], stretch))
        self.rows = rows[order[np.unique(stretch[order], return_index=True)[1]]]

    def to_json(self, sides: list[int], *, eventually: bool) -> Margin:
        rows = np.concatenate([self.rows[self.rows["index"] < self.last["index"]], self.last])
        first = self.first_failure
        if eventually:  # only the last step counts
            rows["fails"][:-1] = False
            first = float(rows["step"][-1]) if rows["fails"][-1] else None
        worst = rows[np.lexsort((rows["room"], ~rows["fails"]))[0]]
        step, smaller, larger = (float(worst[name]) for name in ("step", "smaller", "larger"))
        return {
            "operator": self.test.written.operator,
            "sides": sides,
            "sums": [],
            "step": rows["step"].tolist(),
            "values": rounded(-rows["room"] if self.test.written.hides_constant else rows["room"]),
            "fails": np.flatnonzero(rows["fails"]).tolist(),
            "first_failure": first,
            "worst": {"step": step, "smaller": smaller, "larger": larger},
        }


class _Track:
    """One form of a claim on one scope, under one reading."""

    def __init__(self, claim: Claim, scope: str, reading: str) -> None:
        self.claim, self.scope, self.reading = claim, scope, reading
        written = (part.condition for part in claim.parts if part.scope == scope)
        self.margins = [_Margin(compile_comparison(claim, c, scope)) for c in written]
        self.guards = [compile_comparison(claim, condition) for condition in claim.when]
        self.sides = {
            side: node
            for test in (margin.test for margin in self.margins)
            for side, node in (
                (test.written.smaller, test.smaller),
                (test.written.larger, test.larger),
            )
        }
        self.rows: list[tuple[int, float, Array]] = []
        """Index, step, and by entry whether the claim applies and then each side."""
        self.least: Array = np.full(_MOST_ENTRIES, np.inf)
        self.places: dict[str, Array] = {}
        self.entries = 0

    def add(self, plain: Evaluator, index: Array, steps: Array, stride: int) -> None:
        values = [plain(node, self.scope, self.reading) for node in self.sides.values()]
        guards = [truth(guard, plain.rounded, self.scope, self.reading) for guard in self.guards]
        members = plain.members(self.scope)
        excluded = reduce(np.logical_or, (false for _, false in guards), ~members)
        certain = reduce(np.logical_and, (true for true, _ in guards), members)
        shape = (len(steps), *np.broadcast_shapes(*map(np.shape, [*values, excluded]))[1:])
        if 0 in shape:
            return

        def table(array: Any) -> Array:
            return np.broadcast_to(array, shape).reshape(len(steps), -1)

        applies, sides = table(~excluded), dict(zip(self.sides, map(table, values), strict=True))
        self.entries = applies.shape[1]
        self.least = self.least[: self.entries]
        for margin in self.margins:
            smaller, larger = sides[margin.test.written.smaller], sides[margin.test.written.larger]
            room, fails = margin.room(smaller, larger), table(False)
            if excluded.any():
                room = np.where(applies, room, np.nan)
            if margin.suspects(room):
                found = Sides(margin.test, plain, self.scope, self.reading).decide(certain)
                fails = table(found.false & ~found.passes & certain)
                if not margin.test.written.hides_constant:
                    room = np.where(fails, room, np.maximum(room, 0))
            self.least = np.fmin(self.least, np.fmin.reduce(room)[: len(self.least)])
            at = np.arange(len(steps)), np.where(np.isnan(room), np.inf, room).argmin(axis=1)
            columns = index, steps, room[at], smaller[at], larger[at], fails.any(axis=1)
            margin.add(np.rec.fromarrays(columns, dtype=_ROW), stride)

        if not self.rows:
            self.places = {name: table(at)[0] for name, at in _places(plain, self.scope, shape)}
        # The block's last row is kept until the next block, in case it ends the run.
        self.rows = [row for row in self.rows if row[0] % stride == 0]
        for k in np.flatnonzero((index % stride == 0) | (index == index[-1])):
            kept = [column[k, :_MOST_ENTRIES] for column in (applies, *sides.values())]
            self.rows.append((index[k], float(steps[k]), np.array(kept, dtype=float)))

    def to_json(self, claims: Claims, entry: int) -> Curve:
        applies, *columns = np.transpose([values[:, entry] for *_, values in self.rows])
        order = list(self.sides)
        return {
            "id": self.claim.id,
            "form": self.claim.form.value,
            "label": self.claim.plot or self.claim.id,
            "scope": claims.scopes[self.scope].about if self.scope else "",
            "reading": self.reading,
            "eventually": self.claim.eventually,
            "entries": self.entries,
            "where": {name: float(at[entry]) for name, at in self.places.items()},
            "step": [step for _, step, _ in self.rows],
            "exempt": np.flatnonzero(applies == 0).tolist(),
            "series": [
                {"text": to_text(s), "latex": to_latex(s, claims.spellings), "values": rounded(v)}
                for s, v in zip(order, columns, strict=True)
            ],
            "comparisons": [
                margin.to_json(
                    [order.index(side) for side in margin.test.written.parts],
                    eventually=self.claim.eventually,
                )
                for margin in self.margins
            ],
        }


def _places(plain: Evaluator, scope: str, shape: Sequence[int]) -> Iterator[tuple[str, Array]]:
    """The measurements that tell one entry from another."""
    for name in (name for name, m in plain.claims.measurements.items() if m.is_index):
        with suppress(KeyError):
            at = np.asarray(plain.read(scope, name))
            if at.ndim == len(shape) and at[0].size > 1 and all(np.less_equal(at.shape, shape)):
                yield name, at


def rounded(values: Array) -> list[float | None]:
    return [float(f"{value:.7g}") + 0.0 for value in values]
