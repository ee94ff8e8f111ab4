"""A document as one HTML file, which needs no network and reads without its script."""

from functools import cache, lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from theorycheck.core.cache import pure
from theorycheck.core.display import printable
from theorycheck.core.document import Document
from theorycheck.report.marking import marked_mathml
from theorycheck.report.spacing import converted
from theorycheck.report.wrapping import wrapped


@lru_cache(maxsize=8192)
@pure
def _mathml(latex: str, display: bool = False) -> str:
    return wrapped(converted(latex), display=display)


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
        "mathml": _mathml,
        "printable": printable,
    }
    environment.globals["marked_mathml"] = marked_mathml
    return environment


def to_html(document: Document) -> str:
    return _environment().get_template("page.html").render(document=document)
