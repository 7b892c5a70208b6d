"""``auto`` beside HiGHS alone, SCIP and CP-SAT on a folder of models with an ``answers.csv``.

    python benchmarks/real_models.py FOLDER [--seconds 10] [--seeds 3] [--only NAME ...]

The gap is |found - best| / max(|found|, |best|), at most 1, and 1 with no valid point. The primal
integral is the gap's mean over the time limit. Each instance counts with its median over the seeds.
Quboard checks the answers of all but CP-SAT, which reads the model through OR-Tools' own
``model_builder``, since that takes continuous variables too.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import quboard
from instances import known

SOLVERS = "auto", "highs", "scip", "cp-sat"
CP_SAT = """
import json, sys
from ortools.linear_solver.python import model_builder

model, solver = model_builder.Model(), model_builder.Solver("sat")
if not model.import_from_mps_file(sys.argv[1]):
    sys.exit("OR-Tools cannot read the model.")
solver.set_solver_specific_parameters(sys.argv[2])
solver.enable_output(True)
status = solver.solve(model).name
print(json.dumps(solver.objective_value if status in ("OPTIMAL", "FEASIBLE") else None))
"""


def gap(value, best):
    if value == best:
        return 0.0
    return min(1.0, abs(value - best) / max(abs(value), abs(best)))


def scores(history, best, seconds):
    """The final gap and the primal integral, from the seconds and value of each improvement."""
    area, since, current = 0.0, 0.0, 1.0
    for at, value in history:
        at = min(at, seconds)
        area, since, current = area + current * (at - since), at, gap(value, best)
    return current, (area + current * (seconds - since)) / seconds


def cp_sat_history(problem, seconds, seed, cores):
    """Its log gives the times, but only rough values, so the last value comes from the solver."""
    parameters = f"max_time_in_seconds:{seconds} random_seed:{seed} num_workers:{cores}"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.mps")
        quboard.export(problem, file, "mps")
        command = sys.executable, "-c", CP_SAT, file, parameters
        log = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    found = re.findall(r"^#\d+\s+([\d.]+)s best:(\S+)", log, re.MULTILINE)
    history = [(float(at), float(value)) for at, value in found]
    last = json.loads(log.splitlines()[-1])
    return [] if last is None else [*history, (history[-1][0] if history else seconds, last)]


def history_of(solver, problem, seconds, seed, cores):
    if solver == "cp-sat":
        return cp_sat_history(problem, seconds, seed, cores)
    threads = {"threads": cores} if solver == "auto" else {}
    return quboard.solve(problem, solver, time_limit=seconds, seed=seed, **threads).history


def print_row(name, cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def worded(final, integral):
    return f"{final:.2%} ({integral:.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cores", type=int, default=2, help="for auto and CP-SAT")
    parser.add_argument("--solvers", nargs="+", default=SOLVERS)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    given = parser.parse_args()

    print_row("Gap (primal integral)", given.solvers)
    print_row("---", ["---"] * len(given.solvers))
    medians = {solver: [] for solver in given.solvers}
    for each in known(given.folder.parent, given.folder.name, given.only):
        for solver, column in medians.items():
            histories = (
                history_of(solver, each.problem, given.seconds, seed, given.cores)
                for seed in range(given.seeds)
            )
            runs = [scores(history, each.best, given.seconds) for history in histories]
            column.append([statistics.median(score) for score in zip(*runs, strict=True)])
        print_row(each.name, [worded(*column[-1]) for column in medians.values()])
    means = (map(statistics.mean, zip(*column, strict=True)) for column in medians.values())
    print_row("mean", [worded(*pair) for pair in means])


if __name__ == "__main__":
    main()
