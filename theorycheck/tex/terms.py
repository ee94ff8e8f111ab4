"""A row of items as a tree, for finding the types of its names.

What the language can state is kept in the author's notation, for the strict reader to judge. What
it cannot, such as a supremum over a class, becomes a *term*: one unknown value for each value of
the indices in force. A step that holds for any such value holds for the true one.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

from theorycheck.formula.typeset.lines import RELATIONS
from theorycheck.tex import names
from theorycheck.tex.evidence import Around
from theorycheck.tex.items import WORD, Item, Row, UnreadError, everything_in, latex_of
from theorycheck.tex.loops import loops_of
from theorycheck.tex.names import Scripted, index_name, split

_OF_NUMBERS = (r"\log", r"\exp")
_UNKNOWN_FUNCTIONS = (r"\sin", r"\cos", r"\tan", r"\tanh", r"\cosh", r"\sinh", r"\arccos", r"\dim")
_EXTREMA = (r"\max", r"\min", r"\sup", r"\inf")
_LIMITS = (r"\int", r"\iint", r"\lim", r"\limsup", r"\liminf", r"\arg", r"\argmin", r"\argmax")
_CHANCE = re.compile(r"\\Pr|\\math(bb|bf|rm)\{(E|P|V|Pr|Prob|Var|Cov|var|cov|1|I)\}")
_ONLY_CHANCE = re.compile(r"\\Pr|\\mathbb\{E|\\mathrm\{(\w\w|E)")
"""These need no bracket after them to be told from a matrix."""
_ASYMPTOTIC = re.compile(
    r"(\\tilde\{)?(\\mathcal\{)?(O|o|\\Omega|\\Theta|\\mathrm\{poly\w*\})\}*(_.*)?"
)
_WITHIN_A_PRODUCT = re.compile(r"\\((circ|odot|otimes|partial|diffp?|[op]dv)$|begin\{)")
_TRACE = re.compile(r"\\mathrm\{[tT]r(ace)?\}")
_OF_SETS = (r"\cup", r"\cap", r"\setminus", r"\bigcup", r"\bigcap", r"\emptyset", r"\oplus")
_NO_VALUE = {
    **dict.fromkeys(_OF_SETS, "It is about sets."),
    **dict.fromkeys((r"\pm", r"\mp"), "± stands for two cases."),
    **dict.fromkeys((",", ";", ":", r"\mid"), "It holds a list, a tuple or a set."),
    r"\infty": "Infinity is no value.",
    "==": "It holds a condition where a value is needed.",
}


@dataclass(eq=False)
class Node:
    rule: str
    """How its type follows from those of its parts. See `ranks`."""
    row: Row
    template: str = "#"
    """LaTeX, with `#` for each part."""
    parts: Sequence["Node"] = ()
    bound: tuple[str, ...] = ()
    """The indices in force."""
    name: Item | None = None
    """For a symbol, whose parts are its indices, and for a function."""
    why: str = ""
    """For a term: what it is, that the language cannot state."""
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Builder:
    usage: Around
    bound: tuple[str, ...] = ()
    has_identity: bool = True
    """Whether I is that matrix, and no name like any other."""

    def node(self, rule: str, row: Row, template: str = "#", *parts: Node) -> Node:
        return Node(rule, row, template, parts, self.bound)

    def index(self, value: Node) -> Node:
        """The value, where a whole number is needed."""
        return self.node("index", value.row, "#", value)

    def term(self, row: Row, why: str, rule: str = "any", *parts: Node) -> Node:
        for inner in everything_in(row):
            self._refuse_asymptotics(inner)
        return Node(f"{rule} term", row, "", parts, self.bound, why=why)

    def sum(self, row: Row) -> Node:
        for item in row:
            if why := _NO_VALUE.get(item.head):
                raise UnreadError(why)
        if any(item.head == r"\dots" for item in row):
            return self.term(row, "a sum or a product with dots")
        template, terms, start = "", [], 0
        while start < len(row):
            while start < len(row) and row[start].head in ("+", "-"):
                template, start = template + row[start].head, start + 1
            stop = next((k for k in range(start + 1, len(row)) if _is_sign(row, k)), len(row))
            loose = next((k for k in range(start, stop) if _reaches_on(row[k:stop])), None)
            if loose is not None and stop < len(row):
                # Whether the later terms are inside it or not, their sum with it is one value.
                if loose > start or template.endswith("-"):
                    return self.term(row, _what(row[loose]))
                stop = len(row)
                terms.append(self.term(row[start:], _what(row[loose])))
            else:
                terms.append(self.product(row[start:stop]))
            template, start = template + "#", stop
        if not terms:
            raise UnreadError("A side or a bracket is empty.")
        return terms[0] if template == "#" else self.node("same", row, template, *terms)

    def product(self, row: Row) -> Node:
        self._refuse_asymptotics(row)
        template, factors, rest = "", [], row
        while rest:
            if rest[0].head in (r"\cdot", "/", "+", "-", r"\ast"):
                template += {r"\ast": r"\cdot"}.get(rest[0].head, rest[0].head) + " "
                rest = rest[1:]
                continue
            if not _is_known(rest[0]):
                if not _WITHIN_A_PRODUCT.match(rest[0].head):
                    raise UnreadError(f"'{rest[0].bare.latex[:40]}' is not read.")
                return self.term(row, _what(rest[0]))
            factor = self.factor(rest)
            if latex_of(rest[len(factor.row) :][:1]) == "!":
                taken = rest[: len(factor.row) + 1]
                factor = self.node("numbers", taken, "#! ", self.index(factor))
            template, rest = template + "# ", rest[len(factor.row) :]
            factors.append(factor)
        if not (factors and template.endswith("# ")):
            raise UnreadError("An operator lacks its operand.")
        return factors[0] if template == "# " else self.node("product", row, template, *factors)

    def _refuse_asymptotics(self, row: Row) -> None:
        for item, after in pairwise(row):
            if after.is_bracket and _ASYMPTOTIC.fullmatch(item.latex):
                raise UnreadError("Asymptotic notation has no exact meaning. Declare a constant.")

    def factor(self, row: Row) -> Node:
        """The one that the row begins with. Its own `row` shows how much it took."""
        item, after = row[0], row[1] if row[1:] and row[1].is_bracket else None
        spelled = item.bare.latex
        if _CHANCE.fullmatch(spelled) and (after or (row[1:] and _ONLY_CHANCE.match(item.latex))):
            return self._chance(row)
        if spelled in ("E", "P") and after and (after.head == "[" or _is_event(after)):
            return self._chance(row)
        if item.head in (r"\sum", r"\prod") or (item.head in _EXTREMA and item.sub):
            return self._over(row)
        if _is_limit(item) or _is_derivative(item):
            return self.term(row, _what(item))
        if item.head in _EXTREMA and after and not (item.sup or after.sub or after.sup):
            values = list(map(self.sum, split(after.parts[0], ",")))
            template = rf"{item.head}\{{{','.join('#' * len(values))}\}}"
            return self.node("numbers", row[:2], template, *values)
        if item.head == r"\nabla":
            return self._gradient(row)
        if item.head in (*_OF_NUMBERS, r"\det") or _TRACE.fullmatch(spelled):
            return self._built_in(row)
        if item.head in (*_UNKNOWN_FUNCTIONS, *_EXTREMA):
            return self.term(row[:2] if after else row, "a function that has no formula", "number")
        if item.is_letter:
            return self._named(row)
        if any(each.head in ("==", r"\in") for each in item.sub):
            return self.term(row[:1], "a list of values, or a value at a point")
        return self._raised(self._enclosed(item), item.sup, row[:1])

    def _chance(self, row: Row) -> Node:
        """With no bracket that surely ends it, it takes the rest of its product."""
        spelled, why = row[0].bare.latex, _what(row[0])
        is_mean = spelled.rstrip("}").endswith("E")
        is_closed = row[1].head in ("[", r"\{") or (row[1].is_bracket and not is_mean)
        whole = row[:2] if is_closed else row
        if not is_mean:
            return self.term(whole, why, "any" if spelled.endswith("ov}") else "number")
        with suppress(UnreadError):
            if not (whole[-1].is_bracket and (whole[-1].sub or whole[-1].sup)):
                return self.term(whole, why, "same", self.product(whole[1:]))
        return self.term(whole, why)

    def _over(self, row: Row) -> Node:
        item, loops = row[0], loops_of(row[0], self.bound, self.usage)
        is_sum = item.head == r"\sum"
        if not (loops and row[1:]):
            return self.term(row, _what(item), "any" if is_sum else "number")
        inner, template, parts = self, "", list[Node]()
        for index, low, high, other, _ in loops:
            ends = [inner.sum(end) for end in (low, high)]
            inner = replace(inner, bound=(*inner.bound, index_name(index)))
            ends += [inner.sum(other[1:])] if other else []
            condition = f", {index_name(index)} {other[0].latex} #" if other else ""
            template += rf"{item.head}_{{{index_name(index)} = #, \dots, #{condition}}} "
            parts += map(self.index, ends)
        body = inner.product(row[1:])
        rule = {r"\sum": "sum", r"\prod": "prod"}.get(item.head, "numbers")
        found = self.node(rule, row, f"({template}#)", *parts, body)
        found.doubts += (
            f"{loop.letter.latex} is taken to run from 1 to {latex_of(loop.high)}."
            for loop in loops
            if loop.is_guessed
        )
        if any(each.head in (*RELATIONS, r"\ne") and each.head != "==" for each in item.sub[1:2]):
            fixed = [x for x in names.letters_in(item.sub[2:3]) if x not in inner.bound]
            found.doubts += [f"{x} is not summed over." for x in fixed if not item.sub[3:]]
        return found

    def _gradient(self, row: Row) -> Node:
        is_named = row[1:] and row[1].is_letter and not _CHANCE.fullmatch(row[1].bare.latex)
        applied = is_named and row[2:] and row[2].is_bracket
        taken = row[:3] if applied else row[:2] if is_named else row
        last, rule = taken[-1], "matrix" if latex_of(row[0].sup) == "2" else "gradient"
        whole = (*taken[:-1], replace(last, sup=())) if applied else taken
        if rule == "gradient" and (variable := names.only_letter(row[0].sub)):
            found = self.term(whole, "a derivative", "same", self._named((variable,)))
        else:
            found = self.term(whole, "a derivative", rule)
        if applied and last.head == "(" and not (row[0].sub or row[0].sup or last.sub):
            call = self._call(row[1], last, whole[1:])
            if call.rule == "call":
                found = self.node("gradient", whole, "", call)
                subjects = (row[1], *filter(None, [names.only_letter(last.parts[0])]))
                scripts = (names.scripted(each, self.bound).name.sub for each in subjects)
                for parameter in (x for script in scripts for x in script[:1] if x.is_letter):
                    found.doubts.append(f"The gradient is not taken in {parameter.latex}.")
        return self._raised(found, last.sup if applied else (), taken)

    def _built_in(self, row: Row) -> Node:
        item, is_scalar = row[0], row[0].head in _OF_NUMBERS
        if not row[1:]:
            raise UnreadError(f"{item.bare.latex} lacks its argument.")
        operand = self._enclosed(row[1]) if row[1].is_bracket else self.factor(row[1:])
        taken, outer = row[: 1 + len(operand.row)], row[1].sup if row[1].is_bracket else ()
        head = item.bare.latex if item.head != WORD else r"\operatorname{tr}"
        marked = zip("_^", (item.sub, item.sup), strict=True)
        scripts = [(mark, self.sum(script)) for mark, script in marked if script]
        head += "".join(f"{mark}{{#}}" for mark, _ in scripts)
        parts = [*(script for _, script in scripts), operand]
        found = self.node("numbers" if is_scalar else "of a matrix", taken, f"{head} #", *parts)
        if outer and is_scalar and item.head != r"\exp":
            raise UnreadError("A power could raise the logarithm or its argument.")
        return self._raised(found, outer, taken, enclose=True)

    def _named(self, row: Row) -> Node:
        item = row[0]
        if index_name(item) in self.bound and not item.sub:
            power = tuple(mark for mark in item.sup if mark.head != "'")
            return self._raised(self.node("number", row[:1], index_name(item)), power, row[:1])
        if item.head == "e" and item.sup and not item.sub and not names.is_transpose(item.sup):
            return self.node("numbers", row[:1], r"\exp(#)", self.sum(item.sup))
        own, doubt = names.scripted(item, self.bound), ""
        if row[1:] and row[1].is_bracket and not names.is_transpose(own.power):
            applied, doubt = self.usage.is_applied(item, row[1])
            if applied:
                bracket = row[1]
                found = self._call(item, bracket, (item, replace(bracket, sup=())))
                found.doubts += filter(None, [doubt])
                return self._raised(found, bracket.sup, row[:2])
        found = self._symbol(own, item)
        found.doubts += filter(None, [doubt])
        if item.latex == "d" and row[1:] and row[1].head in "stxyz":
            found.doubts.append(f"d{row[1].head} is read as a product, and not as a differential.")
        is_marked = item.sub and any(each.is_letter for each in own.power)
        if is_marked and not (names.is_index(own.power, ()) or names.is_transpose(own.power)):
            found.doubts.append(f"{item.latex} is read as a power.")
        if own.power and names.is_index(own.power, self.bound) and latex_of(own.power) != "T":
            is_plain = all(each.head.isdigit() or each.head == "-" for each in own.power)
            if found.rule == "symbol" and (not is_plain or latex_of(own.power) == "0"):
                index = self.index(self.sum(own.power))
                return self.node("power or member", row[:1], "#^{#}", found, index)
        return self._raised(found, own.power, row[:1])

    def _symbol(self, own: Scripted, item: Item) -> Node:
        row = (replace(item, sup=item.sup[: len(item.sup) - len(own.power)]),)
        if (
            re.fullmatch(r"I|\\math(bf|rm|bb)\{Id?\}", own.name.bare.latex)
            and not own.name.sup
            and self.has_identity
        ):
            return self.node("identity", row, "I")
        if own.indices and own.is_numbered and not self.usage.shows(("family", own.name.latex)):
            own = own._replace(name=row[0], indices=())
        if set(self.bound).intersection(names.letters_in((*own.name.sub, *own.name.sup))):
            return self.term(row, "an index that is no plain number")
        indices = [self.index(self.sum(index)) for index in own.indices]
        is_set = re.fullmatch(r"\\math(cal|bb|scr)\{[A-KM-Z]\}", own.name.bare.latex)
        doubts = [f"{own.name.latex} is read as a value, and not as a set."] if is_set else []
        return replace(self.node("symbol", row, "", *indices), name=own.name, doubts=doubts)

    def _call(self, head: Item, bracket: Item, row: Row) -> Node:
        """It is read as a function only if it proves to take one vector, and to give a number."""
        own, arguments = names.scripted(head, self.bound), []
        inside = bracket.parts[0]
        try:
            arguments = [
                self.sum(piece) for each in split(inside, ";") for piece in split(each, ",")
            ]
        except UnreadError:
            self.term(row, "")
        free = set(self.bound).isdisjoint(names.letters_in((head,)))
        is_plain = free and not (own.power or bracket.sub) and head.head != WORD
        found = self.node(
            "call" if is_plain and len(arguments) == 1 else "call term", row, "", *arguments
        )
        name = replace(head, sub=own.name.sub) if own.indices else head
        why = "the value of a function that has no formula"
        return replace(found, name=head if is_plain else name, why=why)

    def _enclosed(self, item: Item) -> Node:
        """A number, a fraction or a bracket, without its power."""
        row, inside = (replace(item, sup=()),), item.parts[0] if item.parts else ()
        if item.head == "‖":
            weight = latex_of(item.sub).replace(WORD, "").strip("{}")
            known = {"": "", "2": "_2", "F": "_F", "op": "_{op}"}.get(weight)
            rule = "norm" if known is not None else "other norm"
            return self.node(rule, row, rf"\left\|#\right\|{known}", self.sum(inside))
        if item.sub:
            if item.is_bracket and latex_of(item.sub) == "+":
                return self.node("numbers", row, r"\max\{#,0\}", self.sum(inside))
            return self.term(row, "an entry of a formula")
        if item.is_number:
            return self.node("number" if item.head.strip("0.") else "zero", row, f" {item.head} ")
        if item.head == "|" and len(inside) == 1 and names.is_capital(inside[0]):
            return self.term(row, "the size of a set, perhaps", "number")
        if item.head == r"\langle" and len(sides := split(inside, ",")) == 2:
            return self.node("inner", row, r"\langle #,#\rangle ", *map(self.sum, sides))
        if item.head in ("|", r"\lfloor", r"\lceil"):
            template = rf"\left{item.head} # \right{item.text} "
            return self.node("numbers", row, template, self.sum(inside))
        if item.head in (r"\frac", r"\sqrt", r"\binom"):
            rule = "quotient" if item.head == r"\frac" else "numbers"
            template = item.head + "{#}" * len(item.parts)
            parts = map(self.sum, item.parts)
            return self.node(
                rule, row, template, *(map(self.index, parts) if item.head == r"\binom" else parts)
            )
        if item.is_bracket:
            return self.node("same", row, "(#)", self.sum(inside))
        if item.head == r"\mathbf" and inside[0].head == "0":
            return self.node("zero", row, " 0 ")
        return self.term(row, "notation that is not read")

    def _raised(self, base: Node, power: Row, row: Row, *, enclose: bool = False) -> Node:
        template = "(#)" if enclose or base.rule in ("quotient", "gradient") else "#"
        if not power:
            return replace(base, row=row)
        if names.is_transpose(power) or (
            latex_of(power) == "T" and not self.usage.shows(("number", "T"))
        ):
            return self.node("transposed", row, template + r"^\top ", base)
        if not all(_is_known(item) or item.head in ("+", "-", "/", r"\cdot") for item in power):
            return self.term(row, "a mark that is no power", "any")
        if any(map(names.is_transpose, zip(power))):
            return self.term(row, "a mark that is no power", "any")
        rule = "power or transposed" if latex_of(power) == "T" else "power"
        return self.node(rule, row, template + "^{#}", base, self.sum(power))


def _is_sign(row: Row, k: int) -> bool:
    return row[k].head in ("+", "-") and row[k - 1].head not in (r"\cdot", "/", "+", "-")


def _is_event(bracket: Item) -> bool:
    return any(item.head in RELATIONS for item in bracket.parts[0])


def _is_limit(item: Item) -> bool:
    return item.head in _LIMITS or (item.head == WORD and item.text.startswith("arg"))


def _is_derivative(item: Item) -> bool:
    if item.head != r"\frac" or not all(item.parts):
        return False
    tops = {part[0].bare.latex for part in item.parts}
    return tops <= {r"\partial", "d", rf"{WORD}{{d}}"} and len(item.parts[1]) > 1


def _reaches_on(product: Row) -> bool:
    """Whether it begins with an operator that may also take the terms after its own."""
    item = product[0]
    is_loose = _is_limit(item) or (item.head in _EXTREMA and bool(item.sub))
    return is_loose and not (len(product) == 2 and product[1].head in ("(", "[", r"\{", "|", "‖"))


def _is_known(item: Item) -> bool:
    operators = (*_OF_NUMBERS, *_UNKNOWN_FUNCTIONS, *_EXTREMA, *_LIMITS)
    others = (r"\sum", r"\prod", r"\nabla", r"\det", r"\Pr")
    return (
        bool(item.parts) or item.is_letter or item.is_number or item.head in (*operators, *others)
    )


def _what(item: Item) -> str:
    if _CHANCE.fullmatch(spelled := item.bare.latex) or spelled in ("E", "P"):
        is_indicator = spelled.endswith(("1}", "I}"))
        return "an indicator" if is_indicator else "chance, under a law that is not declared"
    if item.head.startswith(r"\begin"):
        return "an array or a list of cases"
    if item.head in (r"\sum", r"\prod", *_EXTREMA):
        return "a sum, a product or an extremum that is not over whole numbers"
    return "a limit, an integral, a derivative or an operator that the language lacks"
