"""The record of a verification: plain JSON, from which every view is drawn."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from theorycheck.display import Block, Displayable, Heading
from theorycheck.files import write_files

SCHEMA = 1


@dataclass(frozen=True)
class Report(Displayable):
    record: Mapping[str, Any] = field(repr=False)

    @property
    def surprises(self) -> tuple[str, ...]:
        return tuple(self.record["surprises"])

    def blocks(self) -> Iterator[Block]:
        for run in self.record["runs"]:
            yield Heading(f"{run['setting']}: the assumptions {run['assumptions']['outcome']}")
        yield from self.surprises

    def to_json(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(self.record, allow_nan=False)))

    def write(self, folder: str | Path) -> None:
        write_files({Path(folder) / "report.json": json.dumps(self.to_json(), ensure_ascii=False)})
