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
from theorycheck.theory import Theory, catalog, load_theory
from theorycheck.theory.claims import load_claims
from theorycheck.theory.digests import digests_of
from theorycheck.workflows.claims import workers


@contextmanager
def remembering(theory: Theory, model: str | Path | None) -> Iterator[None]:
    """A worker reads the files anew, so nothing is kept if one of them changes meanwhile."""
    claims, paths = load_claims(theory), code_of(theory, model)
    digests = digests_of(claims)
    code = {str(path): of_file(path) for path in (*paths, *_shipped_beside(theory))}
    examples = {str(path): of_file(path) for path in digests.example_files}
    where = Path.cwd() if paths else None  # a model may open its data by a relative path
    common = digests.shared, code, where, workers.is_long(len(claims.forms))
    with cache.remembering(code, where) as manifests:
        data = {path: of_file(path) for path in manifests.get("data", [])}
        with cache.remembering(common, data) as memory:
            try:
                yield
            finally:
                read = files.reads().copy()
                seen = [*code.items(), *examples.items(), *data.items(), *read.items()]
                seen += [(str(keeping.path_of(claims)), keeping.digest(claims))]
                if _is_edited(theory, claims.digest) or any(of_file(k) != x for k, x in seen):
                    memory.fresh.clear()
                elif memory.fresh:
                    whole = dict(sorted((data | read).items()))
                    manifests["data"], memory.context = list(whole), (common, whole)


def _shipped_beside(theory: Theory) -> list[Path]:
    """Our own models read the shipped settings and theories. This theory's files count by claim."""
    path = catalog.locate("theory", theory.reference)
    own = {path, *(path.parent / name for name in theory.document.get("include", ()))}
    return sorted(set(catalog.FOLDER.rglob("*.toml")) - own)


def _is_edited(theory: Theory, digest: str) -> bool:
    try:
        return load_claims(load_theory(theory.reference)).digest != digest
    except InputError:
        return True
