"""Max-cut and QUBOs: independent reads beside dwave-samplers, and the search beside MQLib."""

import math
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import quboard
from dwave.samplers import SimulatedAnnealingSampler
from instances import known, median_value, runs_of, seconds_to
from measure import figure_and_axes, ratio, shortfall, side_by_side
from quboard.report.words import duration
from quboard.studies.tally import time_to_solution

READ_SETTINGS = {
    # The share of the best known to reach, the sweeps to try, the peer's seconds for each, and the
    # temperature at which its schedule ends, as a share of the typical field.
    "G1": (1, (300, 1000, 3000), 4, 0.14),
    "G11": (1, (1000, 3000, 10_000), 4, 0.17),
    "G22": (1, (3000, 10_000), 40, 0.14),
    "G32": (1, (30_000, 100_000), 30, 0.17),
    "G55": (0.998, (1000, 3000, 10_000), 6, 0.14),
}
FIRST_TEMPERATURE, COLD_SWEEPS = 0.65, 10
GSET = "G1", "G11", "G14", "G22", "G32", "G35", "G48", "G55", "G70", "G81", "K2000"
HEURISTICS = "BURER2002", "PALUBECKIS2004bMST2", "MERZ1999GLS"
LARGE = 800
"""MQLib runs on the instances of at least this many variables."""


def _peer_options(bqm, sweeps, last_temperature):
    """A temperature that falls linearly, and then a few sweeps that freeze what is left."""
    field = math.sqrt(2 * sum(j * j for j in bqm.quadratic.values()) / len(bqm))
    betas = 1 / (field * np.linspace(FIRST_TEMPERATURE, last_temperature, sweeps - COLD_SWEEPS))
    schedule = np.append(betas, np.geomspace(betas[-1], 50, COLD_SWEEPS))
    reads = max(1, 30_000 // sweeps)
    return {"num_reads": reads, "beta_schedule_type": "custom", "beta_schedule": schedule}


def _time_to_cut(job):
    """A sampler's time to solution, and its hits. Without a hit, it is given one."""
    is_ours, bqm, goal, sweeps, budget, last_temperature = job
    if is_ours:
        sampler, options = quboard.AnnealSampler(), {"num_reads": 64, "threads": 1}
        sampler.sample(bqm, num_sweeps=1, **options)
        budget /= 4
    else:
        sampler, options = SimulatedAnnealingSampler(), _peer_options(bqm, sweeps, last_temperature)
    hits = reads = seconds = 0
    while seconds < budget:
        start = time.perf_counter()
        drawn = sampler.sample(bqm, num_sweeps=sweeps, seed=reads + 1, **options)
        spent = time.perf_counter() - start
        seconds += spent if is_ours else drawn.info["timing"]["sampling_ns"] / 1e9
        hits, reads = hits + int((drawn.record.energy <= goal + 1e-6).sum()), reads + len(drawn)
    return time_to_solution(max(hits, 1), reads, seconds), hits


def _best_setting(times):
    """The least time among the settings that had a hit, or else among all."""
    return min(times, key=lambda pair: (not pair[1], pair[0]))


def reads(setting):
    yield "Graph", "Cut", "`AnnealSampler` (hits)", "dwave-samplers (hits)", "Ratio"
    ratios = []
    for graph in known(setting.data, "maxcut", READ_SETTINGS):
        share, choices, budget, last_temperature = READ_SETTINGS[graph.name]
        bqm = quboard.formulate(graph.problem).to_bqm(spin=True, named=False)
        # Twice the energy, so that a coupling is an edge's weight.
        bqm.scale(2)
        cut = math.ceil(share * graph.best)
        jobs = [
            (is_ours, bqm, -2 * cut, sweeps, budget, last_temperature)
            for is_ours in (False, True)
            for sweeps in choices
        ]
        with ProcessPoolExecutor() as pool:
            times = list(pool.map(_time_to_cut, jobs))
        theirs, their_hits = _best_setting(times[: len(choices)])
        mine, our_hits = _best_setting(times[len(choices) :])
        ratios.append(theirs / mine)
        shown = duration(theirs) if their_hits else f"over {duration(theirs)}"
        cells = f"{duration(mine)} ({our_hits:,})", f"{shown} ({their_hits:,})"
        yield graph.name, f"{cut:,}", *cells, ratio(theirs, mine, not their_hits)
    yield "geometric mean", "", "", "", ratio(statistics.geometric_mean(ratios), 1)


def gset(setting):
    yield (
        "Graph",
        "Nodes",
        "Best known",
        "Seeds that reach it",
        "Median time to it",
        "Median shortfall",
    )
    graphs = known(setting.data, "maxcut", GSET) + known(setting.data, "qubo", ["bqp2500_1"])
    found = runs_of(graphs, "anneal", seeds=5, time_limit=10, threads=2)
    for graph in graphs:
        times = [seconds_to(graph, run.history) for run in found[graph.name]]
        middle = statistics.median(times)
        yield (
            graph.name,
            f"{graph.problem.variable_count:,}",
            f"{graph.best:,.0f}",
            f"{sum(map(math.isfinite, times))} of 5",
            duration(middle) if math.isfinite(middle) else "",
            shortfall(median_value(graph, found[graph.name]), graph.best),
        )


def _mqlib_input(instance, folder):
    """MQLib's flag and file. Its QUBO is maximised, and counts an entry off the diagonal twice."""
    problem, path = instance.problem, folder / instance.name
    if problem.kind == "maxcut":
        flag, rows = (
            "-fM",
            [problem.pairs.first + 1, problem.pairs.second + 1, problem.pairs.values],
        )
    else:
        objective, each = problem.model().objective, np.arange(problem.variable_count)
        values = -objective.sign * np.append(objective.linear, objective.products / 2)
        ends = (np.append(each, end) + 1 for end in (objective.first, objective.second))
        flag, rows = "-fQ", [*ends, values]
    header = f"{problem.variable_count} {len(rows[0])}"
    np.savetxt(path, np.column_stack(rows), ["%d", "%d", "%.15g"], header=header, comments="")
    return flag, path


def _mqlib_history(program, instance, source, heuristic):
    command = [program, *source, "-h", heuristic, "-r", "10", "-s", "1"]
    steps = subprocess.check_output(command, text=True).rpartition("[")[2].strip("]\n").split(";")
    pairs = (map(float, step.split(":")) for step in steps)
    return [(at, -instance.problem.sign * value) for value, at in pairs]


def _value_at(history, seconds):
    return [value for at, value in history if at <= seconds][-1]


def mqlib(setting):
    yield "Instance", "Quboard, 1 s", "MQLib, 1 s", "Quboard, 10 s", "MQLib, 10 s"
    every = known(setting.data, "maxcut") + known(setting.data, "qubo")
    large = [each for each in every if each.problem.variable_count >= LARGE]
    short, long = runs_of(every, "anneal", time_limit=1), runs_of(large, "anneal", time_limit=10)
    sources = {each.name: _mqlib_input(each, setting.scratch) for each in large}
    jobs = [(each, sources[each.name], heuristic) for each in large for heuristic in HEURISTICS]
    histories = side_by_side(lambda job: _mqlib_history(setting.mqlib, *job), jobs)
    theirs = {(job[0].name, job[2]): history for job, history in zip(jobs, histories, strict=True)}
    for each in large:
        cells, pick = [], max if each.problem.maximise else min
        for seconds, found in ((1, short), (10, long)):
            rival = pick(_value_at(theirs[each.name, name], seconds) for name in HEURISTICS)
            cells += [
                shortfall(v, each.best) for v in (median_value(each, found[each.name]), rival)
            ]
        yield each.name, *cells
    small = [each for each in every if each not in large]
    reached = sum(math.isfinite(seconds_to(each, short[each.name][0].history)) for each in small)
    yield f"the {len(small)} smaller ones", f"best on {reached}", "", "", ""
    _plot(setting, [each for each in large if each.name in ("G55", "K2000")], long, theirs)


def _plot(setting, graphs, ours, theirs):
    figure, panels = figure_and_axes(len(graphs))
    for axes, graph in zip(panels, graphs, strict=True):
        curves = {"Quboard": ours[graph.name][0].history}
        curves |= {name: theirs[graph.name, name] for name in HEURISTICS}
        for name, history in curves.items():
            seconds, values = np.array([*history, (10, history[-1][1])]).T
            width = 2.5 if name == "Quboard" else 1.2
            axes.step(seconds, 100 * (1 - values / graph.best), where="post", label=name, lw=width)
        axes.set_yscale("symlog", linthresh=0.01)
        axes.set(xscale="log", xlim=(0.02, 10), ylim=(0, 20), title=graph.name, xlabel="seconds")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("% below the best known cut")
    panels[0].legend(fontsize=8, loc="lower left")
    figure.savefig(setting.images / "cut-against-time.png", dpi=100)
