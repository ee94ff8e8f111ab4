"""What each kind of answer asserts, and the check of each assertion."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from theorycheck.formula.parse import parse_expression
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Comparison, Condition, Expr, Name, names, number, substitute
from theorycheck.solver.hidden import improved, with_constant
from theorycheck.solver.hitting import hit
from theorycheck.solver.kernel.certificate import Certificate
from theorycheck.solver.kernel.families import diverges, parameter_for, unmet
from theorycheck.solver.kernel.question import Question, halves
from theorycheck.solver.kernel.rules import require
from theorycheck.solver.proving import constant_value, premises, read_goals
from theorycheck.solver.rates import growing, meets
from theorycheck.solver.search.points import solves
from theorycheck.solver.settings import as_checked, passes
from theorycheck.theory import Setting, load_setting
from theorycheck.verdict import Outcome

Answer = Mapping[str, Any]
Obligations = Iterator[tuple[str, Callable[[], None]]]


class TrustedError(Exception):
    """The answer offers nothing to check for this statement."""


def _refutes(
    setting: Setting,
    entry: Answer,
    listed: Collection[str],
    goal: Condition | None = None,
    grow: str | None = None,
) -> None:
    if entry["certificate"] is None:
        raise TrustedError("it has no certificate, and is trusted to z3")
    certificate = Certificate.from_json(entry["certificate"])
    assumed = {clause.id for clause in setting.theory.assumptions}
    require(assumed & set(certificate.given) <= set(listed), "it uses a clause that is not listed")
    certificate.verify(setting, goal, grow=grow)


def _extension(setting: Setting, values: Answer, may_add: Collection[str]) -> Setting:
    """The values as a setting, which must keep every stated one."""
    point = load_setting(dict(values), theory=setting.theory)
    stated, given = setting.to_json(), point.to_json()
    require(all(given.get(key) == stated[key] for key in stated), "a stated value is changed")
    require(set(given) - set(stated) <= set(may_add), "a value is given that was not open")
    return point


def _valid(setting: Setting, values: Answer) -> None:
    require(passes(_extension(setting, values, setting.open)), "`check` does not pass")


def _conflicts(setting: Setting, answer: Answer, grow: str | None = None) -> Obligations:
    entries = answer["conflicts"]
    listed = [answer["conflict"], *(entry["clauses"] for entry in entries[1:])]
    for entry, ids in zip(entries, listed, strict=True):
        yield f"Nothing meets {', '.join(ids)}", partial(_refutes, setting, entry, ids, grow=grow)


def _solve(setting: Setting, answer: Answer) -> Obligations:
    if answer["outcome"] == "feasible":
        yield "The values pass `check`", partial(_valid, setting, answer["values"])
        for entry in answer["minima"]:
            name = entry["symbol"]
            exact = answer["optimal"] or entry["attained"]
            if exact or entry["bound"] is not None:
                bound = answer["values"][name] if exact else entry["bound"]
                yield f"{name} >= {bound}", partial(_least, setting, entry, bound)
            setting = setting.with_values({name: answer["values"][name]})
        if answer["optimal"] and not answer["minima"]:
            yield "The values are optimal", partial(require, False, "no symbol is named")
    elif answer["outcome"] == "infeasible":
        yield from _conflicts(setting, answer)
    else:
        yield "Whether the assumptions can hold", _undecided
    if answer["repair"]:
        yield from _repair(setting, answer["repair"])


def _undecided() -> None:
    raise TrustedError("the answer leaves it undecided")


def _least(setting: Setting, entry: Answer, bound: Any) -> None:
    name = entry["symbol"]
    goal = Comparison(">=", (Name(name), setting.with_values({name: bound}).stated[name]))
    require(entry["certificate"] and not names(goal.smaller), "it has no certificate")
    _refutes(setting, entry, entry["certificate"]["given"], goal)


def _repair(setting: Setting, answer: Answer) -> Obligations:
    changed = answer["changed"]
    yield (
        "The repair passes `check`",
        lambda: _valid(setting.with_values(changed), answer["values"]),
    )
    if answer["fewest"]:
        yield f"No repair has fewer than {len(changed)} changes", partial(_fewest, setting, answer)


def _fewest(setting: Setting, answer: Answer) -> None:
    certificates = [Certificate.from_json(entry) for entry in answer["certificates"]]
    for certificate in certificates:
        certificate.verify(setting)
    cores = [frozenset(setting.stated) - set(certificate.open) for certificate in certificates]
    smaller = hit(cores, list(setting.stated), len(answer["changed"]) - 1)
    require(smaller is None, "a smaller change is not excluded")


def _prove(setting: Setting, answer: Answer) -> Obligations:
    goals = [
        half for goal in read_goals(answer["formula"], setting.theory) for half in halves(goal)
    ]
    parts = list(zip(goals, answer["parts"], strict=True))
    if Outcome.of_all(Outcome(part["outcome"]) for _, part in parts) != answer["outcome"]:
        yield "The outcome", partial(require, False, "it is not that of the parts")
    for key, inner in _HEADLINES.items():
        if answer[key] != next((part[inner] for _, part in parts if part[inner] is not None), None):
            yield f"The {key}", partial(require, False, "it is not that of the parts")
    text = answer["constant_formula"]
    if answer["constant"] != constant_value(
        text and parse_expression(text, setting.theory.spellings)
    ):
        yield "The constant", partial(require, False, "it is not the value of its formula")
    for goal, part in parts:
        verify = {"holds": _implied, "fails": _not_implied}.get(part["outcome"])
        check = partial(verify, setting, answer, goal, part) if verify else _undecided
        yield f"{to_text(goal)} {_WORDS.get(part['outcome'], 'may follow')}", check
    if answer["vacuous"]:
        entry = answer["contradiction"]
        yield (
            "The assumptions conflict",
            partial(_refutes, setting, entry, _allowed(setting, answer)),
        )


_WORDS = {"holds": "follows", "fails": "does not follow"}
_HEADLINES = {
    "counterexample": "counterexample", "constant_formula": "constant", "unbounded": "family",
}  # fmt: skip


def _allowed(setting: Setting, answer: Answer) -> set[str]:
    using = answer["using"]
    return {
        clause.id for clause in setting.theory.assumptions if using is None or clause.id in using
    }


def _implied(setting: Setting, answer: Answer, goal: Condition, part: Answer) -> None:
    listed = _allowed(setting, answer)
    listed &= set(answer["uses"] if answer["outcome"] == "holds" else part["proof"]["clauses"])
    if isinstance(goal, Comparison) and goal.hides_constant:
        constant = parse_expression(part["constant"], dict.fromkeys(setting.theory.constants, ""))
        positive = Comparison(">", (constant, number(0)))
        case = Question(setting.theory.symbols, {"": (positive,)}).root
        plain = not case.unread and not any(fact.absurd for fact in case.facts[""])
        require(plain, "the constant is not positive")
        if part["near_miss"]:
            _breaks(setting, answer, part["near_miss"], improved(goal, constant))
        goal = with_constant(goal, constant)
    _refutes(setting, part["proof"], listed, goal)


def _not_implied(setting: Setting, answer: Answer, goal: Condition, part: Answer) -> None:
    if not (isinstance(goal, Comparison) and goal.hides_constant):
        _breaks(setting, answer, part["counterexample"], goal)
    elif part["family"] is None:
        values = part["counterexample"]
        _breaks(setting, answer, values, Comparison(">", (goal.larger, number(0))))
        _breaks(setting, answer, values, Comparison("<=", (goal.smaller, number(0))))
    else:
        asked = premises(setting, answer["using"]).denying(resolved := setting.resolve(goal))
        strong = as_checked(setting, asked)
        family = _family(strong, part["family"], parameter_for(setting.theory.symbols))
        require(not unmet(strong, family), "the family leaves the assumptions")
        require(diverges(substitute(resolved, family)), "the ratio does not grow along the family")


def _breaks(setting: Setting, answer: Answer, values: Answer, goal: Condition) -> None:
    point = _extension(setting, values, set(setting.theory.symbols) - set(setting.values))
    question = as_checked(point, premises(point, answer["using"]).denying(point.resolve(goal)))
    require(not question.names and solves(question), "the values are not a counterexample")
    require(answer["using"] is not None or passes(point), "`check` does not pass")


def _family(question: Question, texts: Answer, parameter: str) -> dict[str, Expr]:
    family = {}
    for name in question.names:
        if name != parameter:
            vocabulary = {} if question.symbols[name].type == "constant" else {parameter: ""}
            family[name] = parse_expression(texts[name], vocabulary)
    return family


def _scaling(setting: Setting, answer: Answer) -> Obligations:
    setting = growing(setting, grow := answer["grow"])
    question = replace(Question.of(setting), grow=grow)

    def met() -> None:
        rates = _family(as_checked(setting, question), answer["witness"], grow)
        require(meets(setting, question, rates), "the rates do not meet every clause")

    if answer["outcome"] == "fails":
        yield from _conflicts(setting, answer, grow)
    else:
        yield "The rates meet every clause", met if answer["outcome"] == "holds" else _undecided


def _redundant(setting: Setting, answer: Answer) -> Obligations:
    clauses = {clause.id: clause.condition for clause in setting.theory.assumptions}
    for entry in answer["redundant"]:
        others = set(entry["uses"]) - {entry["id"]}
        for goal, proof in zip(halves(clauses[entry["id"]]), entry["proofs"], strict=True):
            yield (
                f"{entry['id']} follows from others",
                partial(_refutes, setting, proof, others, goal),
            )


OBLIGATIONS: Mapping[str, Callable[[Setting, Answer], Obligations]] = {
    "solve": _solve, "repair": _repair, "prove": _prove, "scaling": _scaling,
    "redundant": _redundant,
}  # fmt: skip
