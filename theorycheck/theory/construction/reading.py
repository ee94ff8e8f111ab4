"""The tables `[indices]`, `[data]`, `[setup]` and `[construction]`, to a `Construction`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from theorycheck.core.errors import InputError, located, one_of
from theorycheck.formula.building import Role
from theorycheck.formula.parse import parse_conditions, parse_expression
from theorycheck.formula.printing import default_spelling
from theorycheck.formula.spans import Span
from theorycheck.formula.symbols import Symbol
from theorycheck.formula.tree import (
    Applied,
    Comparison,
    Condition,
    Expr,
    F,
    Loop,
    Member,
    Name,
    Number,
    Over,
    fault,
    names,
    number,
    substitute,
)
from theorycheck.formula.whole.kinds import INDEX
from theorycheck.formula.whole.signature import Rule, Signature, Variable
from theorycheck.theory import structure
from theorycheck.theory.claims import Claims
from theorycheck.theory.claims.entries import flag
from theorycheck.theory.construction.construction import (
    Construction,
    Line,
    Setup,
    loops_along,
    member,
)
from theorycheck.theory.construction.founded import require_founded
from theorycheck.theory.construction.indices import (
    Elision,
    one_of_values,
    read_indices,
    read_values,
)
from theorycheck.theory.definitions import in_dependency_order
from theorycheck.theory.documents import table, text, texts

_HEAD = re.compile(r"([A-Za-z_]\w*)\s*(?:\(([\w\s,]+)\)|\[\s*(0|\w+\s*\+\s*1)\s*\])?", re.ASCII)
_DATA_KEYS = ("type", "of", "values", "size", "is", "law", "about")
_TYPES = ("real", "positive", "integer", "constant", "vector", "matrix")


def _fields(entry: Any) -> Mapping[str, Any]:
    return entry if isinstance(entry, Mapping) else {"formula": entry}


class Reader:
    """Knows every name, and so can read a formula before it knows the indices of any."""

    def __init__(self, claims: Claims) -> None:
        self.claims, self.tables = claims, claims.tables
        built = {key: _fields(entry) for key, entry in self.tables["construction"].items()}
        measured = {name: e for name, e in self.tables["measurements"].items() if "formula" in e}
        if twice := measured.keys() & built.keys():
            raise InputError(f"The name '{min(twice)}' is declared twice. Rename it.")
        self.entries = measured | built
        self.heads = {key: self._head(key) for key in self.entries}
        self.described = {
            name: table(entry, _DATA_KEYS) for name, entry in self.tables["data"].items()
        }
        for key, entry in self.entries.items():
            name = self.heads[key][0]
            self.described[name] = {**self.described.get(name, {}), **entry}
        self.vocabulary = {**{name: name for name in self.described}, **claims.spellings}
        self.roles: dict[str, Role] = {
            **dict.fromkeys(self.vocabulary, "scalar"),
            **{name: role for name, role in claims.theory.roles.items() if role != "value"},
            **dict.fromkeys(self.described, "family"),
            **{name: "function" for name, arguments, _ in self.heads.values() if arguments},
        }
        with located("indices"):
            self.indices = read_indices(self.tables["indices"], self.vocabulary, self.roles)
        self._require_distinct_names()
        self.vocabulary |= {name: default_spelling(name) for name in self.indices}
        self.time = next((index.axis for index in self.indices.values() if not index.high), "")

    def _head(self, key: str) -> tuple[str, tuple[str, ...], str]:
        """Its name, its arguments, and the step that the line is for."""
        if not (found := _HEAD.fullmatch(key)):
            problem = "Write a name, f(x), or for a recurrence x[0] and x[tau + 1]."
            raise InputError(f"construction.{key} cannot be defined. {problem}")
        return found[1], tuple((found[2] or "").replace(",", " ").split()), found[3] or ""

    def _require_distinct_names(self) -> None:
        defined = [name for name, _, step in self.heads.values() if step in ("", "0")]
        theory = (*self.claims.theory.symbols, *self.claims.definitions, *self.claims.scopes)
        seen = {*theory, *self.claims.signature.families, *self.claims.signature.functions}
        for name in (*self.tables["data"], *self.indices, *defined):
            if name in seen:
                raise InputError(f"The name '{name}' is declared twice. Rename it.")
            seen.add(name)

    def expression(self, source: Any, arguments: tuple[str, ...] = ()) -> Expr:
        vocabulary = {**self.vocabulary, **{name: name for name in arguments}}
        roles: dict[str, Role] = {**self.roles, **dict.fromkeys(arguments, "value")}
        return parse_expression(text(source), vocabulary, roles=roles)

    def conditions(self, sources: Any) -> tuple[Condition, ...]:
        read = (
            parse_conditions(source, self.vocabulary, reductions=True, roles=self.roles)
            for source in texts(sources)
        )
        return tuple(condition for conditions in read for condition in conditions)

    def expanded(self, formula: F) -> F:
        """With each of the claims' definitions written out that varies within a run."""
        return substitute(formula, self._varying)

    @cached_property
    def _varying(self) -> dict[str, Expr]:
        meant = {*self.tables["data"], *self.entries}
        measured = {n for n, m in self.claims.measurements.items() if not (m.fixed and n in meant)}
        full = {name: self.claims.as_printed.expand(Name(name)) for name in self.claims.definitions}
        return {n: x for n, x in full.items() if x.aggregates or measured & set(names(x))}

    def construction(self) -> Construction:
        lines = self._in_order(list(self._lines()))
        data_axes = {name: self._axes_of(name) for name in self.tables["data"]}
        elision = self._elision(lines, data_axes)
        data = {name: self._datum(name, elision) for name in data_axes}
        signature = self._signature(lines, data, elision)
        with located("construction"):
            require_founded(signature, elision.axes, self.time)
        meant = {*data, *self.indices, *(line.name for line in lines)}
        found = Construction(
            elision=elision,
            signature=signature,
            data=data,
            lines=lines,
            inline=frozenset(n for n, entry in self.described.items() if flag(entry, "inline")),
            setup=dict(self._setup(elision)),
            points=dict(self._points(elision, signature)),
            undefined=frozenset(self.claims.measurements.keys() - meant),
            about={name: text(entry.get("about", "")) for name, entry in self.described.items()},
        )
        self._require_sound(found)
        return found

    def _lines(self) -> Iterator[Line]:
        for key, entry in self.entries.items():
            name, arguments, step = self.heads[key]
            with located(f"construction.{key}"):
                if key not in self.claims.measurements:
                    table(entry, ("formula", "about", "inline"))
                if step and "".join(step.split()) not in ("0", f"{self.time}+1"):
                    raise InputError("A recurrence runs over the index that has no end.")
                others = [at for n, _, at in self.heads.values() if n == name and at != step]
                if len(others) != bool(step) or (step and "0" not in (step, *others)):
                    raise InputError(f"Define {name} by one line, or by one for 0 and a step.")
                body = self.expanded(self.expression(entry.get("formula"), arguments))
                yield Line(name, self.expression(key, arguments), body)

    def _in_order(self, lines: list[Line]) -> tuple[Line, ...]:
        """As written, but with each after what it uses."""
        first = {line.name: line for line in lines if not self._is_step(line)}
        graph = {
            name: [n for n in names(line.body) if n in first and n not in self._arguments(line)]
            for name, line in first.items()
        }
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = " → ".join(error.args[1])
            raise InputError(f"These are defined in a circle: {circle}.") from None
        order: dict[str, None] = {}

        def place(name: str) -> None:
            for used in graph[name] if name not in order else ():
                place(used)
            order[name] = None

        for name in first:
            place(name)
        places = {name: at for at, name in enumerate(order)}
        return tuple(sorted(lines, key=lambda line: (places[line.name], self._is_step(line))))

    def _is_step(self, line: Line) -> bool:
        return isinstance(line.head, Member) and not isinstance(line.head.parts[1], Number)

    def _arguments(self, line: Line) -> tuple[str, ...]:
        return names(line.head)[1:] if isinstance(line.head, Applied) else ()

    def _axes_of(self, name: str) -> tuple[str, ...]:
        with located(f"data.{name}"):
            given = text(table(self.tables["data"][name], _DATA_KEYS).get("of", "")).split()
            axes = {self.indices[one_of(index, self.indices)].axis for index in given}
            return tuple(axis for axis in self.indices if axis in axes)

    def _elision(self, lines: tuple[Line, ...], data: Mapping[str, tuple[str, ...]]) -> Elision:
        """A definition varies along the indices that its formula leaves unbound."""
        axes, before = {**data, **{line.name: () for line in lines}}, None
        elision = Elision(self.indices, axes)
        while before != axes:
            before = dict(axes)
            for line in lines:
                with located(f"construction.{line.name}"):
                    free = {*elision.free(elision.explicit(line.body, self._arguments(line)))}
                    free -= {*self._arguments(line)}
                    free |= {*axes[line.name], *[self.time] * isinstance(line.head, Member)}
                    axes[line.name] = tuple(axis for axis in self.indices if axis in free)
        return elision

    def _datum(self, name: str, elision: Elision) -> Symbol:
        entry, axes = self.tables["data"][name], elision.axes[name]
        with located(f"data.{name}"):
            kind: Any = one_of(
                entry.get("type", "integer" if "values" in entry else "real"), _TYPES
            )
            about = text(entry.get("about", ""))
            plain = Symbol(name, kind, about, self.vocabulary[name], (), Span())
            symbol = structure.with_structure(plain, entry, self.vocabulary, self.roles)
            law = symbol.law and replace(
                symbol.law, parameters=tuple(map(elision.explicit, symbol.law.parameters))
            )
            symbol = replace(symbol, loops=loops_along(axes, self.indices), law=law)
            domain = [] if law else list(structure.implied(symbol))
            if "values" in entry:
                domain += one_of_values(member(name, axes), read_values(entry["values"]))
            elif kind in ("positive", "integer", "constant"):
                domain.append(Comparison(">", (member(name, axes), number(0))))
            return replace(symbol, domain=tuple(domain))

    def _signature(
        self, lines: tuple[Line, ...], data: Mapping[str, Symbol], elision: Elision
    ) -> Signature:
        known = self.claims.signature
        values = {n: x for n, x in known.definitions.items() if n not in self._varying}
        families, functions = dict(known.families), dict(known.functions)
        for line in lines:
            arguments, axes = self._arguments(line), elision.axes[line.name]
            body, head = (
                elision.explicit(line.body, arguments),
                elision.explicit(line.head, arguments),
            )
            pattern: list[Variable | Expr] = list(map(Variable, (*arguments, *axes)))
            if isinstance(line.head, Member):
                at = Variable(self.time, 1) if self._is_step(line) else number(0)
                pattern[axes.index(self.time)] = at
                head = member(line.name, axes)
                head = substitute(head, {self.time: line.head.parts[1]})
                if not self._is_step(line):
                    body = substitute(body, {self.time: number(0)})
            if isinstance(head, Applied):
                functions[line.name] = Rule(head, tuple(pattern), body)
            elif isinstance(head, Member):
                families[line.name] = (
                    *families.get(line.name, ()),
                    Rule(head, tuple(pattern), body),
                )
            else:
                values[line.name] = body
        return Signature(
            {**known.symbols, **data}, in_dependency_order(values), families, functions
        )

    def _setup(self, elision: Elision) -> Iterator[tuple[str, Setup]]:
        for id, entry in self.tables["setup"].items():
            with located(f"setup.{id}"):
                fields = table(_fields(entry), ("formula", "about", "given"))
                read = (self.expanded(c) for c in self.conditions(fields.get("formula", [])))
                given = one_of(fields["given"], self.claims.premises) if "given" in fields else ""
                about = text(fields.get("about", ""))
                yield id, Setup(about, tuple(map(elision.explicit, read)), given)

    def _points(
        self, elision: Elision, signature: Signature
    ) -> Iterator[tuple[str, tuple[Loop, ...]]]:
        spans = {
            name: Span(0) if Comparison(">", (Name(name), number(0))) in x.domain else x.span
            for name, x in signature.symbols.items()
        }
        for name, entry in self.tables["scopes"].items():
            if "points" in entry:
                with located(f"scopes.{name}.points"):
                    total = elision.explicit(self.expression(f"sum(1 for {text(entry['points'])})"))
                    assert isinstance(total, Over)
                    for loop in total.loops:
                        one_of(loop.index, {index.axis for index in self.indices.values()})
                        self.indices[loop.index].require_inside(loop, spans)
                    yield name, total.loops

    def _require_sound(self, found: Construction) -> None:
        for line in found.lines:
            if missing := found.undefined.intersection(names(line.body)) - {*self._arguments(line)}:
                with located(f"construction.{line.name}"):
                    raise fault(line.body, f"It uses {min(missing)}, which has no formula.")
        kinds = found.kinds
        for name in (line.name for line in found.lines if line.name in found.signature.definitions):
            with located(f"construction.{name}"):
                kinds.of(Name(name))
        with kinds.binding(dict.fromkeys(self.indices, INDEX)):
            for id, setup in found.setup.items():
                with located(f"setup.{id}"):
                    for condition in setup.conditions:
                        kinds.condition(condition)
        for name, measurement in self.claims.measurements.items():
            if measurement.fixed and (axes := found.axes_of(name)):
                raise InputError(f"measurements.{name} is `fixed`, and varies with {axes[0]}.")
