"""How long `check` and `solve` take, as whole processes: python benchmarks/solver.py"""

import json
import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import compare, python, theorycheck

SYMBOLS, CLAUSES, PLANTED = 30, 500, 6
SMALLEST = ("T=8", "R=2", "P=1", "C=1.01", "delta=0.05")
LINPROG = """
import json, sys
from scipy.optimize import linprog
A, b = json.load(open(sys.argv[1]))
assert linprog([0] * len(A[0]), A_ub=A, b_ub=b, bounds=(None, None)).status == 2
"""


def conflicting_system() -> list[tuple[list[int], float]]:
    """Exponents and a bound for each clause. All but one, which closes a cycle, hold at a point."""
    rng = random.Random(0)
    point = [rng.uniform(-2, 2) for _ in range(SYMBOLS)]

    def clause(powers: list[int], room: float) -> tuple[list[int], float]:
        log = sum(power * x for power, x in zip(powers, point, strict=True))
        return powers, float(f"{math.exp(log + room):.4g}")

    rows = []
    for _ in range(CLAUSES - 1):
        used = rng.sample(range(SYMBOLS), 4)
        rows.append([rng.choice((-2, -1, 1, 2)) * (index in used) for index in range(SYMBOLS)])
    clauses = [clause(powers, rng.uniform(0.1, 2)) for powers in rows[PLANTED - 1 :]]
    clauses += [clause(powers, 0.01) for powers in rows[: PLANTED - 1]]
    clauses.append(clause([-sum(column) for column in zip(*rows[: PLANTED - 1], strict=True)], -1))
    rng.shuffle(clauses)
    return clauses


def write_system(theory: Path, matrix: Path) -> None:
    clauses = conflicting_system()
    lines = ["[symbols]", *(f"x{index} = {{}}" for index in range(SYMBOLS)), "[assumptions]"]
    for place, (powers, bound) in enumerate(clauses):
        left = "*".join(f"x{index}^{power}" for index, power in enumerate(powers) if power)
        lines.append(f'A{place} = "{left} <= {bound}"')
    theory.write_text("\n".join(lines))
    matrix.write_text(json.dumps([[p for p, _ in clauses], [math.log(b) for _, b in clauses]]))


def main() -> None:
    sympy = python("-c", "import sympy")
    values = [word for pair in SMALLEST for word in ("--set", pair)]
    smallest = theorycheck("solve", *values, "--minimize", "n,d")
    with tempfile.TemporaryDirectory() as folder:
        theory, matrix = Path(folder, "large.toml"), Path(folder, "large.json")
        write_system(theory, matrix)
        large = theorycheck("solve", "--theory", str(theory), "--json", status=1)
        answer = json.loads(subprocess.run(large.arguments, capture_output=True).stdout)
        assert answer["conflicts"][0]["minimal"]
        conflict = f"{CLAUSES} clauses, a minimal conflict of {len(answer['conflict'])} / linprog"
        met = [
            compare(
                "check fig4a / sympy", theorycheck("check", "fig4a", status=1), sympy, target=1.5
            ),
            compare("the T = 8 minimum / sympy", smallest, sympy, target=5),
            compare(conflict, large, python("-c", LINPROG, str(matrix)), target=3),
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
