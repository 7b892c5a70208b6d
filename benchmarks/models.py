"""Models with constraints: assignments beside tabu search, the annealer, auto, and proofs."""

import math
import re
import statistics
import subprocess

import numpy as np
import quboard
from growth import set_cover
from instances import known, median_value, runs_of, seconds_to
from measure import HERE, ratio, shortfall, side_by_side
from quboard.report.words import duration

FAULTS = HERE.parent / "tests" / "data" / "faults"
PROOFS = {
    "qubo": ("bqp50-1", "bqp100-1", "gka1a"),
    "maxcut": ("t2g10_5555", "pm1s_80.0"),
    "integer": ("gt2", "flugpl", "egout", "birkhoff-S03", "marketsplit-3", "sports-000"),
}
HARD = {
    "quadratic": ("QPLIB_0067", "QPLIB_2512", "QPLIB_3714", "QPLIB_5935", "portfolio-a010-t10"),
    "integer": ("gen-ip054", "network05"),
    "maxcut": ("G22", "G81"),
    "qap": ("tai20a",),
}


def _tabu_history(program, instance, seed):
    """Each better cost that robust tabu search prints in 10 s, with its own CPU time."""
    limits = ["-m", str(2**31 - 1), "-T", f"{instance.best:.0f}", "-s", str(seed + 1), "-v", "1"]
    command = ["timeout", "10", "stdbuf", "-oL", program, *limits, instance.problem.source]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.findall(r"iter:\s*\d+\s+cost:\s*(\d+).*time:\s*([\d.]+)", output)
    return [(max(float(seconds), 0.005), float(cost)) for cost, seconds in found]


def _time_or_shortfall(instance, histories):
    """The median time to the best known or, if most runs miss it, the median shortfall."""
    seconds = statistics.median(seconds_to(instance, history) for history in histories)
    value = statistics.median(history[-1][1] for history in histories)
    if math.isfinite(seconds):
        return seconds, duration(seconds)
    return seconds, f"{shortfall(value, instance.best)} above"


def assignments(setting):
    yield "Instance", "Quboard", "Robust tabu search", "Ratio"
    instances = known(setting.data, "qap")
    found = runs_of(instances, "anneal", seeds=setting.seeds, time_limit=10)
    jobs = [(each, seed) for each in instances for seed in setting.seeds]
    histories = side_by_side(lambda job: _tabu_history(setting.tabu, *job), jobs)
    for each in instances:
        theirs = [history for job, history in zip(jobs, histories, strict=True) if job[0] is each]
        our_time, mine = _time_or_shortfall(each, [run.history for run in found[each.name]])
        their_time, rival = _time_or_shortfall(each, theirs)
        if not math.isfinite(our_time) or their_time < 0.02:
            yield each.name, mine, rival, ""
        else:
            yield each.name, mine, rival, ratio(min(their_time, 10), our_time, their_time > 10)


def constrained(setting):
    yield "Model", "Variables", "Limit", "Median shortfall", "Median time to the best known"
    for folder, seconds in (("models", 10), ("integer", 10), ("quadratic", 5)):
        instances = known(setting.data, folder)
        if folder == "integer":
            instances = [each for each in instances if not each.problem.has_continuous]
        found = runs_of(instances, "anneal", seeds=setting.seeds, time_limit=seconds, threads=2)
        for each in instances:
            runs = found[each.name]
            middle = statistics.median(_seconds_to_best_known(each, run) for run in runs)
            yield (
                each.name,
                f"{each.problem.variable_count:,}",
                f"{seconds} s",
                shortfall(median_value(each, runs), each.best),
                duration(middle) if math.isfinite(middle) else "",
            )
    sudoku = quboard.solve(quboard.read("model", FAULTS / "sudoku.lp"), "anneal", time_limit=10)
    yield (
        "Sudoku",
        f"{sudoku.problem.variable_count:,}",
        "10 s",
        "valid" if sudoku.checked else "none valid",
        duration(sudoku.seconds),
    )
    cover = set_cover(10**5)
    mine, theirs = (quboard.solve(cover, name, time_limit=10) for name in ("anneal", "highs"))
    difference = f"{mine.objective / theirs.objective - 1:+.1%} on HiGHS's best"
    yield "set cover", f"{len(cover.variables):,}", "10 s", difference, ""


def _seconds_to_best_known(instance, run):
    if instance.problem.optimises:
        return seconds_to(instance, run.history)
    return run.seconds_to_best if run.valid else math.inf


def automatic(setting):
    yield "Model", "`auto`", "`anneal`", "`highs`"
    instances = [
        each for folder, names in HARD.items() for each in known(setting.data, folder, names)
    ]
    found = [runs_of(instances, name, time_limit=10, threads=2) for name in ("auto", "anneal")]
    found.append(runs_of(instances, "highs", time_limit=10))
    for each in instances:
        yield (
            each.name,
            *(shortfall(median_value(each, runs[each.name]), each.best) for runs in found),
        )


def proofs(setting):
    yield "Model", "Variables", "Products", "Time to the proof"
    instances = [
        each for folder, names in PROOFS.items() for each in known(setting.data, folder, names)
    ]
    found = runs_of(instances, "highs", stop_at_best=False, time_limit=60)
    for each in instances:
        (run,) = found[each.name]
        proved = run.status == "solved" and np.isclose(float(run.objective), each.best)
        sizes = f"{each.problem.variable_count:,}", f"{each.problem.product_count:,}"
        yield each.name, *sizes, duration(run.seconds) if proved else "not proved"
