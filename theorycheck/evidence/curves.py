"""The sides of chosen claims along a run, thinned to a bounded number of points, for plotting."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from theorycheck.claims import Claim, Claims
from theorycheck.evidence.numeric import Evaluator, compile_formula
from theorycheck.evidence.results import finite
from theorycheck.formula.printing import to_latex, to_text
from theorycheck.formula.tree import Expr

_MOST_POINTS = 240
_MOST_CLAIMS = 12


@dataclass
class _Panel:
    claim: Claim
    scope: str
    sides: list[Expr]
    rows: list[Any] = field(default_factory=list)
    last: Any = None


class Curves:
    """A watcher. Of an array it follows the first entry: the first class, sample and token."""

    def __init__(self, claims: Claims) -> None:
        self.claims = claims
        tested = [claim for claim in claims if "run" in claim.tested_on]
        self._panels: dict[tuple[Claim, str], _Panel] = {}
        for claim in [claim for claim in tested if claim.plot] or tested[:_MOST_CLAIMS]:
            for part in claim.parts:
                panel = self._panels.setdefault((claim, part.scope), _Panel(claim, part.scope, []))
                ordered = (part.condition.smaller, part.condition.larger)
                panel.sides += [side for side in ordered if side not in panel.sides]
        self._seen, self._stride = 0, 1

    def __call__(self, plain: Evaluator) -> None:
        with suppress(KeyError):  # a run without steps has no curves
            self._add(plain, np.ravel(plain.read("", "step")))

    def _add(self, plain: Evaluator, steps: Any) -> None:
        index = self._seen + np.arange(len(steps))
        self._seen += len(steps)
        while self._seen > _MOST_POINTS * self._stride:
            self._stride *= 2
        reading = next(iter(plain.readings))
        for panel in self._panels.values():
            columns = [index, steps]
            for side in panel.sides:
                values = plain(compile_formula(panel.claim.expand(side)), panel.scope, reading)
                if values.size:
                    first = values.reshape(len(values) if values.ndim else 1, -1)[:, 0]
                    columns.append(np.broadcast_to(first, steps.shape))
            if len(columns) == 2 + len(panel.sides):
                table = np.column_stack(columns).astype(float)
                kept = (*panel.rows, *table[index % self._stride == 0])
                panel.rows = [row for row in kept if row[0] % self._stride == 0]
                panel.last = table[-1].copy()

    def to_json(self) -> list[dict[str, Any]]:
        return [self._panel(panel) for panel in self._panels.values() if len(panel.rows) > 1]

    def _panel(self, panel: _Panel) -> dict[str, Any]:
        rows = panel.rows + [panel.last] * (panel.last[0] > panel.rows[-1][0]).item()
        _, steps, *columns = (
            [float(f"{value:.7g}") for value in column] for column in np.transpose(rows)
        )
        return {
            "id": panel.claim.id,
            "form": panel.claim.form,
            "label": panel.claim.plot or panel.claim.id,
            "scope": self.claims.scopes[panel.scope].about if panel.scope else "",
            "step": steps,
            "series": [
                {
                    "text": to_text(side),
                    "latex": to_latex(side, self.claims.spellings),
                    "values": finite(values),
                }
                for side, values in zip(panel.sides, columns, strict=True)
            ],
        }
