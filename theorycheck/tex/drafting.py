"""A paper's statements and relations as the entries of a theory, none of them confirmed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from theorycheck.tex.displays import DEFINES
from theorycheck.tex.ids import Ids
from theorycheck.tex.outline import HYPOTHESES, UNPROVED, Paper, Statement, in_words, references
from theorycheck.tex.proposing import Relation
from theorycheck.tex.reading import Reading
from theorycheck.tex.stream import text_of
from theorycheck.tex.writing import untied

Entry = dict[str, Any]
_SEVERAL = "It has several displays. One that is a hypothesis belongs under `when`."
_LONGEST = 1500
_QUALIFIER = re.compile(r"(?i)\b(for|where|with|if|when(ever)?|provided|that|and)\b[^$]{0,12}$")


def wanted(relations: Iterable[Relation]) -> list[Relation]:
    """Every displayed one, and those in the text of a statement."""
    return [r for r in relations if r.math.displayed or (r.math.owner and not r.math.in_proof)]


def cited(paper: Paper) -> dict[Statement, list[Statement]]:
    """For each statement, those that its proof refers to, and the assumptions that it names."""
    owners = {label: statement for statement in paper.statements for label in statement.labels}
    found = {}
    for statement in paper.statements:
        named = (owners.get(label) for label in references(f"{statement.name} {statement.text}"))
        used = [other for other in named if other and other.kind in HYPOTHESES]
        used += filter(None, map(owners.get, references(statement.proof)))
        found[statement] = [other for other in dict.fromkeys(used) if other is not statement]
    return found


class Draft:
    def __init__(self, paper: Paper, readings: Mapping[Relation, Reading], ids: Ids) -> None:
        self.readings, self.ids = readings, ids
        self.claims: dict[str, Entry] = {}
        self.assumptions: dict[str, Entry] = {}
        keys = [(s.label, s.text, f"{_slug(s.kind)}-") for s in paper.statements]
        self.id_of = dict(zip(paper.statements, ids.give("", keys), strict=True))
        self._own: dict[Statement | str, list[Relation]] = defaultdict(list)
        for relation in readings:
            self._own[relation.math.owner or relation.math.place.file].append(relation)
        for statement in (s for s in paper.statements if s.kind in HYPOTHESES):
            self._assume(statement)
        uses = cited(paper)
        for statement, id in self.id_of.items():
            others = [self.id_of[other] for other in uses[statement]]
            self._add(statement, id, [other for other in others if other in self.assumptions])
            self.claims[id]["uses"] = [*others, *self.claims[id]["uses"]]
        for file in (owner for owner in self._own if isinstance(owner, str)):
            stem = PurePosixPath(file).with_suffix("").as_posix()
            self._steps(f"file {file}", _slug(stem), f"The text of {stem}", self._own[file], [])
        self._link_equations(paper)
        self.claims = {id: _tidy(entry) for id, entry in _acyclic(self.claims).items()}

    def _assume(self, statement: Statement) -> None:
        """One about single numbers becomes a clause. Any other may be meant for all x."""
        readings = [self.readings[r] for r in self._own[statement] if not r.math.in_proof]
        symbols = [symbol for reading in readings for symbol in reading.symbols.values()]
        is_plain = all(s.type in ("real", "integer") and not (s.indices or s.why) for s in symbols)
        formulas = [formula for reading in readings for formula in reading.formulas]
        is_sure = all(
            r.formulas and "<~" not in r.formulas[0] and ">~" not in r.formulas[0] for r in readings
        )
        is_general = re.search(
            r"(?i)\\forall|\\exists|\b(all|any|every|each|exists?|or|if)\b", statement.text
        )
        if formulas and is_plain and is_sure and not is_general:
            about = _short(in_words(statement.text))
            self.assumptions[self.id_of[statement]] = {"about": about, "formula": formulas}

    def _add(self, statement: Statement, id: str, assumes: Sequence[str]) -> None:
        name = in_words(statement.name).replace(",", "")
        title = f"{statement.kind.capitalize()} {statement.label or f'at {statement.place}'}"
        title = title.replace(",", "") + f" ({name[:80]})" * bool(name)
        stated = [r for r in self._own[statement] if not r.math.in_proof]
        steps = [r for r in self._own[statement] if r.math.displayed]
        asserted = [r for r in stated if r.math.displayed] or _conclusion(statement, stated)
        asserted = [r for r in asserted if r.link.sign != DEFINES]
        entry: Entry = {"title": title, "place": str(statement.place)}
        entry["about"] = _short(in_words(statement.text))
        if statement.kind in UNPROVED:
            is_assumed = statement.kind in HYPOTHESES
            entry["role"] = "condition" * is_assumed
            entry["undecidable"] = "It is assumed." if is_assumed else "It asserts no result."
        elif asserted and all(self.readings[r].formulas for r in asserted):
            entry |= self._reading(asserted)
            entry["doubts"] += [_SEVERAL] * (asserted[0].math is not asserted[-1].math)
            steps = [r for r in steps if r not in asserted]
        else:
            whys = [self.readings[r].why for r in asserted if self.readings[r].why]
            entry["latex"] = _short(r" \\ ".join(r.link.latex for r in asserted))
            entry["undecidable"] = f"Not read. {(whys or ['Its conclusion is in words.'])[0]}"
        self.claims[id] = entry | self._common(assumes)
        made = self._steps(f"in {id}", id, title, steps, assumes)
        self.claims[id]["uses"] = [
            step for step, r in zip(made, steps, strict=True) if r.math.in_proof
        ]

    def _steps(
        self,
        group: str,
        stem: str,
        title: str,
        relations: Sequence[Relation],
        assumes: Sequence[str],
    ) -> list[str]:
        ids = self.ids.give(group, [(r.link.label, r.link.latex, f"{stem}.") for r in relations])
        for place, (id, relation) in enumerate(zip(ids, relations, strict=True), 1):
            entry = {"title": f"{title}, step {place}", "place": str(relation.math.place)}
            entry |= self._reading([relation])
            is_defined = relation.math.owner and relation.math.owner.kind == "definition"
            if why := self.readings[relation].why:
                entry["undecidable"] = f"Not read. {why}"
            elif relation.link.sign == DEFINES or (is_defined and not relation.math.in_proof):
                entry["undecidable"] = "It is a definition."
            elif relation.math.owner and relation.math.owner.kind in HYPOTHESES:
                entry["undecidable"] = "It is assumed."
            self.claims[id] = entry | self._common(assumes)
        return ids

    def _reading(self, relations: Sequence[Relation]) -> Entry:
        readings = [self.readings[relation] for relation in relations]
        symbols = {symbol for reading in readings for symbol in reading.symbols.values()}
        return {
            "latex": _short(r" \\ ".join(relation.link.latex for relation in relations)),
            "formula": _joined(reading.formulas for reading in readings),
            "when": _joined(reading.guards for reading in readings),
            "doubts": _joined([*(reading.doubts for reading in readings), untied(symbols)]),
        }

    def _common(self, assumes: Sequence[str]) -> Entry:
        return {**({"assumes": [*assumes]} if self.assumptions else {}), "confirmed": False}

    def _link_equations(self, paper: Paper) -> None:
        """A proof that refers to an equation outside any statement uses that step."""
        for statement in paper.statements:
            entry = self.claims[self.id_of[statement]]
            own = (label for label in references(statement.proof) if label in self.claims)
            entry["uses"] = list(dict.fromkeys([*entry["uses"], *own]))


def _conclusion(statement: Statement, stated: Sequence[Relation]) -> list[Relation]:
    """In a statement with no display, the formula with which it ends."""
    if not stated or _QUALIFIER.search((math := stated[-1].math).lead.rstrip(r"$\(")):
        is_shown = stated and re.search(r"(?i)(have|holds|follows) that\W*$", stated[-1].math.lead)
        if not is_shown:
            return []
    math = stated[-1].math
    ends = in_words(statement.text).rstrip(r". $\)").endswith(text_of(math.tokens).rstrip(". )"))
    return [relation for relation in stated if relation.math is math] if ends else []


def _joined(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items))


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + " …"


def _slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-") or "text"


def _tidy(entry: Entry) -> Entry:
    """Without empty values, and with a lone formula out of its list."""
    kept = {k: v for k, v in entry.items() if v or k in ("assumes", "confirmed")}
    return {k: v[0] if k == "formula" and len(v) == 1 else v for k, v in kept.items()}


def _acyclic(claims: dict[str, Entry]) -> dict[str, Entry]:
    """A proof may mention a result that uses it. Such a reference is left out."""
    edges: dict[str, list[str]] = {id: [] for id in claims}

    def reached(start: str) -> Iterator[str]:
        queue, seen = [start], {start}
        for id in queue:
            yield id
            queue += (fresh := [used for used in edges[id] if used not in seen])
            seen.update(fresh)

    order = {id: k for k, id in enumerate(claims)}
    pairs = [(id, used) for id, entry in claims.items() for used in entry.get("uses", ())]
    for id, used in sorted(pairs, key=lambda pair: order[pair[1]] > order[pair[0]]):
        edges[id] += [used] * (id not in reached(used))
    return {id: entry | {"uses": edges[id]} for id, entry in claims.items()}
