"""A document as one HTML file, which needs no network and reads without its script."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from theorycheck.display import mathml, printable
from theorycheck.report.document import Document
from theorycheck.report.marking import marked_mathml


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("theorycheck.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda node: type(node).__name__,
        "mathml": cache(mathml),
        "printable": printable,
    }
    environment.globals["marked_mathml"] = marked_mathml
    return environment


def to_html(document: Document) -> str:
    return _environment().get_template("page.html").render(document=document)
