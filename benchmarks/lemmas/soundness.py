"""The tests' trials of the kernel, for longer. The first fault ends the run, with its seed.

python benchmarks/lemmas/soundness.py --trials 2000
"""

import argparse
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).parents[2] / "tests" / "kernel"))

from referee import forgeries, formulas, outcomes, recipes, statements, steps

from theorycheck.kernel.lemmas.laws import LAWS

GROUPS = {
    "normal forms": [
        recipes.construction,
        recipes.substitution,
        recipes.enclosure,
        recipes.derivative,
        formulas.reading,
        outcomes.expectation,
    ],
    "laws": [
        *(recipes.Instances(name).trial for name in LAWS if name not in outcomes.OF_CHANCE),
        *(partial(outcomes.law, name) for name in outcomes.OF_OUTCOMES),
    ],
    "rules": [*(partial(steps.step, name) for name in steps.STEPS), outcomes.average],
    "altered certificates": [forgeries.forgery],
    "small lemmas": [statements.lemma],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000, help="of each law, rule and form")
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    options = parser.parse_args()
    for name, trials in GROUPS.items():
        found: Counter[str] = Counter()
        for trial in trials:
            for seed in range(options.seed, options.seed + options.trials):
                try:
                    found[trial(Random(seed))] += 1
                except Exception as error:
                    error.add_note(f"In {name}, at seed {seed}.")
                    raise
        print(f"{name}: {dict(found)}", flush=True)


if __name__ == "__main__":
    main()
