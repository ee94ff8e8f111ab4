"""The plots of each run: a claim's sides along the steps, with both of its forms together."""

from collections.abc import Iterator, Mapping

from theorycheck.report.document import (
    Bullets,
    Figure,
    Gallery,
    Node,
    Paragraph,
    Section,
    Text,
    anchor,
    claim_link,
    joined,
)
from theorycheck.report.drawing.plots import envelope_plot, sides_plot
from theorycheck.report.reading import Json, Reading, form_name, forms
from theorycheck.report.wording import verdict_badge


def curves(reading: Reading) -> Iterator[Node]:
    if any(run["curves"] for run in reading.runs):
        yield Paragraph(
            "Where a quantity has many entries, a plot follows the first, while the verdict covers "
            "them all. Under an envelope is each bound less the run: the run is inside while 0 "
            "lies between the two.",
            "note",
        )
    for run in reading.runs:
        if run["curves"]:
            plotted = dict.fromkeys(curve["id"] for curve in run["curves"])
            verdicts = Bullets([_verdicts(reading, run, id) for id in plotted])
            yield Section(run["setting"], [verdicts, Gallery([*_figures(reading, run)])])


def _verdicts(reading: Reading, run: Json, id: str) -> Text:
    statement = reading.statements[id]
    found = ((form, reading.at(run, id, form).get("trajectory")) for form, _ in forms(statement))
    told = [(f"{_source(statement, form)}: ", verdict_badge(v)) for form, v in found if v]
    ours = " (ours)" * (statement["role"] == "ours")
    return claim_link(id), ours, ", " * bool(told), joined(told, "; "), "."


def _source(statement: Json, form: str) -> str:
    return f"from {form} bounds" if statement["role"] == "ours" else f"{form} form"


def _figures(reading: Reading, run: Json) -> Iterator[Figure]:
    by_claim: dict[str, dict[str, list[Json]]] = {}
    for curve in run["curves"]:
        by_claim.setdefault(curve["id"], {}).setdefault(curve["form"], []).append(curve)
    for id, by_form in by_claim.items():
        panels: dict[tuple[str, int], dict[str, Json]] = {}
        for form, found in by_form.items():
            for place, curve in enumerate(found):
                panels.setdefault((curve["scope"], place), {})[form] = curve
        for number, panel in enumerate(panels.values(), 1):
            stem = anchor("plot", f"{reading.label(run)}-{id}" + f"-{number}" * (len(panels) > 1))
            yield from _panel(reading, run, panel, stem)


def _panel(reading: Reading, run: Json, panel: Mapping[str, Json], stem: str) -> Iterator[Figure]:
    first = next(iter(panel.values()))
    statement = reading.statements[first["id"]]
    title = f"{first['label']} at {run['setting']}" + f": {first['scope']}" * bool(first["scope"])

    caption = title + f" ({first['id']})" * (first["label"] != first["id"]) + "."
    if all(_is_envelope(curve, statement[form]) for form, curve in panel.items()):
        named = {
            form: {**curve, "legend": _source(statement, form)} for form, curve in panel.items()
        }
        yield Figure(stem, caption, envelope_plot(named, title, stem, caption))
        return
    for form, curve in panel.items():
        name = stem + "_repaired" * (form == "repaired")
        yield Figure(name, caption, sides_plot(curve, form_name(title, form), name, caption))


def _is_envelope(curve: Json, form: Json) -> bool:
    """Whether its three series a, b, c are stated as a ≤ b ≤ c."""
    if len(curve["series"]) != 3:
        return False
    low, middle, high = (series["text"] for series in curve["series"])
    stated = {entry["text"].replace(" < ", " <= ") for entry in form["formulas"]}
    return {f"{low} <= {middle}", f"{middle} <= {high}"} <= stated
