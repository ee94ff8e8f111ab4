"""Python's collector, tuned for the processes that are ours alone."""

import atexit
import gc


def collect_seldom() -> None:
    """Proofs make millions of small objects and few cycles. The default costs them a fifth."""
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)  # or it would walk them all once more, on the way out
