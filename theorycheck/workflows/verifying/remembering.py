"""The cache as one verification sees it: the theory, the model's code and the model's data."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from theorycheck.core import cache
from theorycheck.core.cache.digests import of_file
from theorycheck.core.errors import InputError
from theorycheck.models.code import files
from theorycheck.models.loading import code_of
from theorycheck.solver.scripts import keeping
from theorycheck.theory import Theory, load_theory
from theorycheck.theory.claims import load_claims
from theorycheck.theory.digests import digests_of


@contextmanager
def remembering(theory: Theory, model: str | Path | None) -> Iterator[None]:
    """A worker reads the files anew, so nothing is kept if one of them changes meanwhile."""
    claims, paths = load_claims(theory), code_of(theory, model)
    code = {str(path): of_file(path) for path in paths}
    with cache.remembering(code) as manifests:
        data = {path: of_file(path) for path in manifests.get("data", [])}
        with cache.remembering(digests_of(claims).shared, code, data) as memory:
            try:
                yield
            finally:
                read = {k: x for path in code for k, x in files.opened[path].items()}
                whole = dict(sorted((data | read).items()))
                manifests["data"] = list(whole)
                memory.context = digests_of(claims).shared, code, whole
                seen = [*code.items(), *data.items(), *read.items()]
                seen += [(str(keeping.path_of(claims)), keeping.digest(claims))]
                if _is_edited(theory, claims.digest) or any(of_file(k) != x for k, x in seen):
                    memory.fresh.clear()


def _is_edited(theory: Theory, digest: str) -> bool:
    try:
        return load_claims(load_theory(theory.reference)).digest != digest
    except InputError:
        return True
