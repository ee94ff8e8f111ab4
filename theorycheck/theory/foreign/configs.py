"""Another program's config, as values by dotted key.

Our own formats refuse whatever could be a slip of the hand. These files were written or accepted by
a program, and most of their keys are of no concern, so only a value that is taken gets examined.
"""

import ast
import json
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from theorycheck.core.errors import InputError, LimitError, shown, suggestion
from theorycheck.formula import limits
from theorycheck.theory.documents import read_typed
from theorycheck.theory.formats.common import NUMBER, number_hint

_UNSET = ("", "~", "null", "Null", "NULL", "None", "???", None)
_REFERENCE = re.compile(r"\$\{(\.*)([^:${}]+)\}")
_KEYS = 100_000


def from_json(text: str) -> Any:
    """With each number as it was typed."""
    return json.loads(text, parse_float=str, parse_int=str, parse_constant=str)


def dotted(key: str) -> str:
    """`betas[0]` is `betas.0`."""
    return re.sub(r"\[(\d+)\]", r".\1", key)


def flat(content: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every value inside it that is not a table. A list comes whole, and then item by item."""
    if isinstance(content, dict) and "value" in content and {*content} <= {"value", "desc"}:
        yield from flat(content["value"], prefix)  # as wandb wraps it
    elif isinstance(content, dict):
        merged = content.get("<<", [])
        for base in reversed(merged) if isinstance(merged, list) else [merged]:
            yield from flat(base, prefix)
        for key in (key for key in content if key != "<<"):
            yield from flat(content[key], f"{prefix}.{key}" if prefix else key)
    else:
        yield prefix, content
        for index, item in enumerate(content if isinstance(content, list) else ()):
            yield from flat(item, f"{prefix}.{index}")


class Config:
    def __init__(self, content: Any) -> None:
        if not isinstance(content, dict):
            raise InputError("Expected one table of keys and values.")
        pairs = list(islice(flat(content), _KEYS + 1))
        if len(pairs) > _KEYS:
            raise LimitError(f"Written out, it has more keys than the limit of {_KEYS:,}.")
        self.values: Mapping[str, Any] = dict(pairs)

    @classmethod
    def read(cls, path: Path) -> "Config":
        text = read_typed(path)
        try:
            return cls(_parsed(text, path.suffix.lower()))
        except RecursionError:
            raise LimitError("It is nested too deeply.") from None
        except InputError:
            raise
        except (ValueError, SyntaxError, yaml.YAMLError) as error:
            raise InputError(f"Cannot read it: {' '.join(str(error).split())[:300]}") from None

    def __contains__(self, key: str) -> bool:
        return self._own(key) in self.values

    def _own(self, key: str) -> str:
        return own if (own := dotted(key)) in self.values else own.removesuffix(".value")

    @property
    def is_partial(self) -> bool:
        """Whether Hydra would compose it with other files."""
        return isinstance(self.values.get("defaults"), list)

    def value(self, key: str) -> Any:
        """It follows Hydra's references, such as `${optimizer.lr}`."""
        for _ in range(limits.NESTING):
            if key not in self:
                composed = " Hydra writes the composed config to .hydra/config.yaml."
                hint = suggestion(key, self.values) + composed * self.is_partial
                raise InputError(f"It has no value under '{shown(key)}'. {hint}")
            value = self.values[key := self._own(key)]
            if value in _UNSET:
                raise InputError(f"'{key}' is not set.")
            if not (isinstance(value, str) and (found := _REFERENCE.fullmatch(value))):
                return value
            above = key.split(".")[: -len(found[1])] if found[1] else []
            key = ".".join([*above, found[2].strip()])
        raise InputError(f"The references from '{key}' go in a circle.")

    def number(self, key: str) -> Any:
        """A decimal or a list of them. Other text is no formula here: 2020-01 is not 2019."""
        if isinstance(value := self.value(key), list):
            return [self.number(f"{self._own(key)}.{index}") for index in range(len(value))]
        if not NUMBER.fullmatch(typed := str(value).strip()):
            hint = number_hint(typed) or "Give the value with --set."
            raise InputError(f"'{key}' is {shown(value)}, which is not a number. {hint}")
        return typed.replace("_", "")


def _parsed(text: str, suffix: str) -> Any:
    start = text.lstrip()
    if suffix == ".toml":
        return tomllib.loads(text, parse_float=str)
    if suffix == ".json" or (start.startswith("{") and suffix not in (".yaml", ".yml")):
        return from_json(text)
    if start.startswith("Namespace("):
        return _literal(ast.parse(re.sub(r"<[^<>]*>", "None", start), mode="eval").body)
    if suffix not in (".yaml", ".yml") and re.search(r"(?m)^[^:\n]*?(^|\s)(--\w|\+*[\w.]+=)", text):
        return _arguments(shlex.split(text.replace("\\\n", " "), comments=True))
    limits.require_brackets(text)
    return yaml.load(text, Loader=yaml.BaseLoader)  # it builds only text, whatever a tag says


def _literal(node: ast.expr) -> Any:
    """What `print(args)` shows. It is parsed, and never run."""
    match node:
        case ast.Call(args=[], keywords=keywords):
            return {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
        case ast.List(items) | ast.Tuple(items):
            return list(map(_literal, items))
        case ast.Constant(value):
            return str(value)
    return ast.unparse(node)


def _arguments(words: list[str]) -> dict[str, Any]:
    """`--lr 0.1`, `--lr=0.1` or `lr=0.1`. As in argparse, `--batch-size` is `batch_size` too."""
    found: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        key, equals, value = word.lstrip("+").removeprefix("--").partition("=")
        if equals or word.startswith("--"):
            found[key] = found[key.replace("-", "_")] = values = [value] * bool(equals)
        else:
            values.append(word)
    return {key: given[0] if len(given) == 1 else given or None for key, given in found.items()}
