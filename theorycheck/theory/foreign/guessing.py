"""Which of a file's keys a name of the theory is likely to mean. It is only ever a suggestion."""

import re
import shlex
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

# What papers call a quantity, what they say of it, and what programs call it.
_CUSTOMS = (
    ("eta lr", "step size|stepsize|learning rate", "lr learning_rate step_size stepsize base_lr"),
    ("B b", "batch", "batch_size bs train_batch_size per_device_train_batch_size"),
    ("T K steps", "steps|iterations|rounds|epochs", "steps max_steps iterations epochs max_epochs"),
    ("n N", "samples|examples", "n_samples num_samples n_train train_size num_examples"),
    ("d", "dimension", "dim dimension input_dim d_model hidden_size"),
    ("m", "width|neurons", "width hidden_size hidden_dim"),
    ("lambda", "decay|regulari", "weight_decay wd l2 reg"),
    ("beta beta1 beta_1", "momentum", "momentum betas_0 beta1 beta_1 b1"),
    ("beta2 beta_2", "second moment", "betas_1 beta2 beta_2 b2"),
    ("step", "^$", "step global_step iteration iter it t epoch row"),
)
_LIKELY = 0.6


def likely_takes(names: Mapping[str, str], keys: Iterable[str]) -> dict[str, str]:
    """For names with their descriptions, a key each where one is likely, and no key twice."""
    listed = list(keys)[:1000]
    scored = ((_score(name, names[name], key), name, key) for name in names for key in listed)
    found: dict[str, str] = {}
    for score, name, key in sorted(scored, key=lambda entry: (-entry[0], len(entry[2]))):
        if score >= _LIKELY and name not in found and key not in found.values():
            found[name] = key
    return {name: found[name] for name in names if name in found}


def advice(names: Mapping[str, str], keys: Iterable[str]) -> str:
    """The end of a message about a file that is not in the theory's words."""
    takes = [f"{name}={key}" for name, key in likely_takes(names, keys).items() if name != key]
    flags = " ".join(f"--take {shlex.quote(take)}" for take in takes)
    return "To read another program's file, say which key gives each name" + (
        f". Perhaps: {flags}" if flags else ", with --take NAME=KEY."
    )


def _score(name: str, about: str, key: str) -> float:
    if name in (key, key.rpartition(".")[2]):
        return 2 + (name == key)
    words = "_" + "_".join(re.findall(r"[^\W_]+", key.lower()))
    scores = [0.0]
    for letters, said, customary in _CUSTOMS:
        weight = 1.2 if re.search(said, about.lower() or "?") else 0.9 * (name in letters.split())
        ends = enumerate(customary.split())
        scores += [weight - rank / 100 for rank, end in ends if words.endswith(f"_{end}")]
    if len(name) > 2:
        held = f"_{name.lower()}_" in f"{words}_"
        alike = SequenceMatcher(None, f"_{name.lower()}", words).ratio()
        scores.append(0.6 + alike / 3 if held else alike - 0.15)
    return max(*scores, 1.5 * (words == "_" + about.lower().replace(" ", "_")))
