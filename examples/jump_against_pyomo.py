"""Hold JuMP against Pyomo for N = 4, 8, ..., 128, and plot the times and the boards.

Both use HiGHS on the whole model. Run ``quboard setup julia`` once first.
"""

import quboard
from matplotlib.figure import Figure

SIZES = [4, 8, 16, 32, 64, 128]
SOLVERS = ["jump-highs", "pyomo-highs"]

runs = []
for n in SIZES:
    compared = quboard.compare(quboard.Queens(n), SOLVERS, full=True, time_limit=600)
    if not compared.agree:
        raise SystemExit(str(compared))
    print(f"N = {n}:", "; ".join(c.detail for c in compared.checks if c.name.startswith("models")))
    runs.append(compared.results)

figure = Figure(figsize=(13, 8), layout="constrained")
top, bottom = figure.subfigures(2)
times, boards = top.subplots(1, 2), bottom.subplots(len(SOLVERS), len(SIZES))
for k, solver in enumerate(SOLVERS):
    results = [pair[k] for pair in runs]
    times[0].loglog(SIZES, [result.build_seconds for result in results], "o-", label=solver)
    times[1].loglog(SIZES, [result.solve_seconds for result in results], "o-", label=solver)
    for axes, result in zip(boards[k], results, strict=True):
        quboard.draw_board(axes, result.problem, result.solution)
        axes.set_title(f"{solver}, N = {result.problem.n}", size=9)
for axes, step in zip(times, ("build", "solve"), strict=True):
    axes.set(xlabel="N", ylabel=f"seconds to {step}")
    axes.legend()
figure.savefig("jump_against_pyomo.png")
print("Wrote jump_against_pyomo.png")
