"""What a theory's measurements mean: its data, its definitions, and the proofs that start there."""

from collections.abc import Mapping
from functools import lru_cache

from theorycheck.theory.claims import Claims
from theorycheck.theory.construction.construction import Construction, MeaninglessError
from theorycheck.theory.construction.reading import Reader
from theorycheck.theory.construction.scripts import Script, Step, read_scripts

__all__ = ["Construction", "MeaninglessError", "Script", "Step", "construction_of", "scripts_of"]


@lru_cache(maxsize=16)
def construction_of(claims: Claims) -> Construction:
    return Reader(claims).construction()


@lru_cache(maxsize=16)
def scripts_of(claims: Claims) -> Mapping[str, Script]:
    if not (claims.tables["lemmas"] or claims.tables["proofs"]):
        return {}
    return read_scripts(Reader(claims), construction_of(claims))
