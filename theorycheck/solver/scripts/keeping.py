"""The certificates kept beside a theory. They are only proposals, and are always checked."""

import json
import lzma
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from theorycheck.core.cache.digests import of_file
from theorycheck.core.errors import InputError, located
from theorycheck.core.files import read_bytes, write_files
from theorycheck.core.schemas import require_schema
from theorycheck.theory import catalog
from theorycheck.theory.claims import Claims

Certificate = Mapping[str, Any]
SCHEMA = 1
_LARGEST = 200_000_000
_ADVICE = "Delete it, and run `theorycheck proofs --save`."


def beside(theory: Path) -> Path:
    return theory.parent / "certificates" / f"{theory.stem}.json.xz"


def path_of(claims: Claims) -> Path:
    return beside(catalog.locate("theory", claims.theory.reference))


@lru_cache(maxsize=8)
def digest(claims: Claims) -> str | None:
    return of_file(path_of(claims))


def read(claims: Claims) -> Mapping[str, Certificate]:
    if not (path := path_of(claims)).exists():
        return {}
    with located(str(path)):
        try:
            packed = read_bytes(path, _LARGEST)
            stored = json.loads(lzma.LZMADecompressor().decompress(packed, _LARGEST))
        except (lzma.LZMAError, ValueError, RecursionError):
            raise InputError(f"It is damaged. {_ADVICE}") from None
        stored = stored if isinstance(stored, dict) else {}
        kept, other = stored.get("certificates"), f"It holds no certificates. {_ADVICE}"
        require_schema(stored.get("schema"), SCHEMA, fits=isinstance(kept, dict), otherwise=other)
        return dict(stored["certificates"])


def write(claims: Claims, certificates: Mapping[str, Certificate]) -> Path:
    text = json.dumps({"schema": SCHEMA, "certificates": certificates}, separators=(",", ":"))
    write_files({(path := path_of(claims)): lzma.compress(text.encode())})
    return path
