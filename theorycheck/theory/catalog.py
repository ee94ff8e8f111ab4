"""Finding a theory or a setting by its shipped name or its path."""

from pathlib import Path
from typing import Literal

from theorycheck.core.errors import InputError, suggestion

Kind = Literal["theory", "setting"]

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the folder inside the package; a checkout keeps it at the top level.
FOLDER = next(p for p in (_PACKAGE / "assumptions", _PACKAGE.parent / "assumptions") if p.is_dir())


def shipped(kind: Kind) -> dict[str, Path]:
    folder = FOLDER if kind == "theory" else FOLDER / "settings"
    return {path.stem: path for path in sorted(folder.glob("*.toml"), key=lambda p: p.stem)}


def locate(kind: Kind, reference: str | Path, *, beside: Path | None = None) -> Path:
    """A shipped name wins over a file of the same name, which `./name` still reaches."""
    known = shipped(kind)
    if isinstance(reference, str) and reference in known:
        return known[reference]
    try:
        path = (beside or Path()) / Path(reference).expanduser()
        if path.exists():
            return path
    except (OSError, ValueError, RuntimeError):
        pass
    hint = suggestion(str(reference), known)
    raise InputError(f"No file or shipped {kind} is named '{reference}'. {hint}")


def example(theory: str, name: str) -> Path:
    """One of the settings that the theory's file lists under `examples`."""
    return locate("setting", name, beside=locate("theory", theory).parent)
