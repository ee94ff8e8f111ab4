"""What the verdicts on a claim depend on, as hashes. An edit elsewhere leaves them unchanged."""

from contextlib import suppress
from dataclasses import fields
from functools import cached_property, lru_cache
from graphlib import TopologicalSorter
from pathlib import Path

from theorycheck.core.cache import digest, remembered
from theorycheck.core.errors import InputError
from theorycheck.theory import catalog
from theorycheck.theory.claims.claim import Claim, Claims
from theorycheck.theory.construction import scripts_of
from theorycheck.theory.construction.scripts import citations

_BY_ID = ("claims", "lemmas", "proofs")
_PROSE = ("title", "about", "place", "latex")
"""Only the report reads these."""


class Digests:
    def __init__(self, claims: Claims) -> None:
        self._claims = claims
        self._statements: dict[Claim, str] = {}

    @cached_property
    def shared(self) -> str:
        """All of the theory that belongs to no one claim or proof."""
        claims, theory = self._claims, self._claims.theory
        tables = (theory.document, claims.tables)
        return digest(
            [{key: x for key, x in table.items() if key not in _BY_ID} for table in tables],
            theory.reference,
            (claims.in_force, claims.as_unknowns, claims.region, claims.keep_fixed, claims.spare),
        )

    @property
    def example_files(self) -> list[Path]:
        """The settings from which a search with a model starts."""
        theory, found = self._claims.theory, []
        for name in theory.examples:
            with suppress(InputError):
                found.append(catalog.example(theory.reference, name))
        return found

    def statement(self, claim: Claim) -> str:
        """All that a test of it reads: what it says, and the claims that it assumes or joins."""
        claims = self._claims
        if claim not in self._statements:
            read = [claim]
            for each in read:
                assumed = filter(claims.assumed_claim, (*each.premises, *each.in_force))
                others = (form for id in (*assumed, *each.jointly) for form in claims.both(id))
                read += (other for other in others if other not in read)
            inherited = [claims.printed(id).repairs for id in claim.uses]
            self._statements[claim] = digest(list(map(self._said, read)), inherited)
        return self._statements[claim]

    def script(self, id: str) -> str:
        """A written proof, with the lemmas under it and the statements of the claims it cites."""
        return self._chains[0][id]

    def proof(self, claim: Claim) -> str:
        """All that a proof of it may rest on, however far down."""
        scripts, proofs = self._chains
        facts = [scripts.get(name) for name in self._claims.granted]
        assumed = [proofs.get(id) for id in self._claims.always_assumed]
        return digest(self.statement(claim), proofs.get(claim.id), facts, assumed)

    def graph(self) -> dict[str, set[str]]:
        """What each proof cites. Written ones are read for this, and refused if they are faulty."""
        claims = self._claims
        return remembered(
            lambda: (citations(claims, {}), claims.tables["lemmas"], claims.tables["proofs"]),
            lambda: citations(claims, scripts_of(claims)),
        )

    @cached_property
    def _chains(self) -> tuple[dict[str, str], dict[str, str]]:
        claims, graph = self._claims, self.graph()
        texts = {**claims.tables["lemmas"], **claims.tables["proofs"]}
        stated = {id: [*map(self.statement, claims.both(id))] for id in claims.ids}
        scripts: dict[str, str] = {}
        proofs: dict[str, str] = {}
        order = list(TopologicalSorter(graph).static_order())
        cited = {id: sorted(graph.get(id, ())) for id in order}
        for id in order:
            under = [stated.get(each) or scripts[each] for each in cited[id]]
            scripts[id] = digest(id, texts.get(id), stated.get(id), under)
        for id in order:
            partners = [scripts[each] for form in claims.both(id) for each in form.jointly]
            proofs[id] = digest(scripts[id], [proofs[each] for each in cited[id]], partners)
        return scripts, proofs

    def _said(self, claim: Claim) -> dict[str, object]:
        printed = self._claims.definitions
        changed = {name: x for name, x in claim.definitions.items() if x is not printed.get(name)}
        own = {f.name: getattr(claim, f.name) for f in fields(claim) if f.name not in _PROSE}
        return own | {"definitions": changed}


@lru_cache(maxsize=16)
def digests_of(claims: Claims) -> Digests:
    return Digests(claims)
