"""Max-cut and QUBOs: independent reads beside dwave-samplers, and the search beside MQLib."""

import math
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np
import quboard
import rows
from dwave.samplers import SimulatedAnnealingSampler
from instances import known
from measure import figure_and_axes, ratios, save_figure
from quboard.studies.tally import time_to_solution
from searches import FIGURES, Entrant, figures, measured, ours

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
HEURISTICS = "BURER2002", "PALUBECKIS2004bMST2", "MERZ1999GLS"
LARGE = 800
"""MQLib runs on the instances of at least this many variables."""
SHORT, LONG = 1, 10
"""The time limits beside MQLib, in seconds."""


def _peer_options(bqm, sweeps, last_temperature):
    """A temperature that falls linearly, and then a few sweeps that freeze what is left."""
    field = math.sqrt(2 * sum(j * j for j in bqm.quadratic.values()) / len(bqm))
    betas = 1 / (field * np.linspace(FIRST_TEMPERATURE, last_temperature, sweeps - COLD_SWEEPS))
    schedule = np.append(betas, np.geomspace(betas[-1], 50, COLD_SWEEPS))
    reads = max(1, 30_000 // sweeps)
    return {"num_reads": reads, "beta_schedule_type": "custom", "beta_schedule": schedule}


def _time_to_cut(job):
    """A sampler's time to solution, and its reads and hits. Without a hit, it is given one."""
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
    needed = time_to_solution(max(hits, 1), reads, seconds)
    return {"sweeps": sweeps, "reads": reads, "hits": hits, "time_to_solution": needed}


def _best_setting(runs):
    """The least time among the settings that had a hit, or else among all."""
    return min(runs, key=lambda run: (not run["hits"], run["time_to_solution"]))


def reads(setting):
    yield "Graphs", "Ratio", "Fewest hits, Quboard", "Fewest hits, dwave-samplers"
    samplers = {"dwave-samplers": False, "AnnealSampler": True}
    runs, best = [], {name: [] for name in samplers}
    for graph in known(setting.data, "maxcut", READ_SETTINGS):
        share, choices, budget, last_temperature = READ_SETTINGS[graph.name]
        bqm = quboard.formulate(graph.problem).to_bqm(spin=True, named=False)
        # Twice the energy, so that a coupling is an edge's weight.
        bqm.scale(2)
        energy = -2 * math.ceil(share * graph.best)
        with ProcessPoolExecutor() as pool:
            pending = {
                name: pool.map(
                    _time_to_cut,
                    [(own, bqm, energy, sweeps, budget, last_temperature) for sweeps in choices],
                )
                for name, own in samplers.items()
            }
        about = {"family": "reads of Gset", "instance": graph.name, "best_known": graph.best}
        for name, found in pending.items():
            settings = [about | {"solver": name, "cores": 1} | run for run in found]
            runs += settings
            best[name].append(_best_setting(settings))
    rows.keep(runs)
    theirs, mine = best.values()
    times = ([run["time_to_solution"] for run in each] for each in (theirs, mine))
    fewest = (min(run["hits"] for run in each) for each in (mine, theirs))
    yield ", ".join(READ_SETTINGS), ratios(zip(*times, strict=True)), *fewest


def _mqlib_input(instance, heuristic, folder):
    """MQLib's flag and file. Its QUBO is maximised, and counts an entry off the diagonal twice."""
    problem, path = instance.problem, folder / f"{instance.name}.{heuristic}"
    if problem.kind == "maxcut":
        flag, columns = (
            "-fM",
            [problem.pairs.first + 1, problem.pairs.second + 1, problem.pairs.values],
        )
    else:
        objective, each = problem.model().objective, np.arange(problem.variable_count)
        values = -objective.sign * np.append(objective.linear, objective.products / 2)
        ends = (np.append(each, end) + 1 for end in (objective.first, objective.second))
        flag, columns = "-fQ", [*ends, values]
    header = f"{problem.variable_count} {len(columns[0])}"
    np.savetxt(path, np.column_stack(columns), ["%d", "%d", "%.15g"], header=header, comments="")
    return flag, path


@cache
def _mqlib_run(setting, heuristic, instance):
    source = _mqlib_input(instance, heuristic, setting.scratch)
    command = [setting.mqlib, *source, "-h", heuristic, "-r", str(LONG), "-s", "1"]
    steps = subprocess.check_output(command, text=True).rpartition("[")[2].strip("]\n").split(";")
    pairs = (map(float, step.split(":")) for step in steps)
    return [(at, -instance.problem.sign * value) for value, at in pairs]


def _mqlib_history(setting, heuristic, instance, seconds, _seed):
    """The first seconds of one long run."""
    return [pair for pair in _mqlib_run(setting, heuristic, instance) if pair[0] <= seconds]


def _standing(mine, rivals):
    """On how many instances Quboard is ahead of the best rival, level with it, and behind."""
    least = [min(score.gap for score in scores) for scores in zip(*rivals, strict=True)]
    signs = [np.sign(score.gap - gap) for score, gap in zip(mine, least, strict=True)]
    return ", ".join(str(signs.count(sign)) for sign in (-1, 0, 1))


def graphs(setting):
    yield "Family", "Solver", "Cores", "Limit", *FIGURES[1:], "Ahead, level, behind"
    every = known(setting.data, "maxcut") + known(setting.data, "qubo")
    large = [each for each in every if each.problem.variable_count >= LARGE]
    small = [each for each in every if each not in large]
    anneal = ours("anneal", 1, setting.seeds)
    anneal = replace(anneal, history=cache(anneal.history))
    peers = [
        Entrant(name, 1, partial(_mqlib_history, setting, name), setting.seeds[:1])
        for name in HEURISTICS
    ]

    def row(family, entrant, limit, scores, standing=""):
        cells = f"{len(scores)} {family}", entrant.name, entrant.cores, f"{limit} s"
        return *cells, *figures(scores)[1:], standing

    family = "small graphs and QUBOs"
    yield row(family, anneal, SHORT, measured(family, small, anneal, SHORT))
    family = "large graphs and QUBOs"
    for limit in (SHORT, LONG):
        mine, *rivals = (measured(family, large, each, limit) for each in (anneal, *peers))
        yield row(family, anneal, limit, mine, _standing(mine, rivals))
        for peer, scores in zip(peers, rivals, strict=True):
            yield row(family, peer, limit, scores)
    both_cores = ours("anneal", 2, setting.seeds)
    yield row(family, both_cores, LONG, measured(family, large, both_cores, LONG))
    _plot([each for each in large if each.name in ("G55", "K2000")], [anneal, *peers])


def _plot(graphs, entrants):
    """The first seed's long runs, which the entrants have kept."""
    figure, panels = figure_and_axes(len(graphs))
    for axes, graph in zip(panels, graphs, strict=True):
        for entrant in entrants:
            history = entrant.history(graph, LONG, entrant.seeds[0])
            seconds, values = np.array([*history, (LONG, history[-1][1])]).T
            label, width = (entrant.name, 1.2) if entrant.name in HEURISTICS else ("Quboard", 2.5)
            axes.step(seconds, 100 * (1 - values / graph.best), where="post", label=label, lw=width)
        axes.set_yscale("symlog", linthresh=0.01)
        axes.set(xscale="log", xlim=(0.02, LONG), ylim=(0, 20), title=graph.name, xlabel="seconds")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("% below the best known cut")
    panels[0].legend(fontsize=8, loc="lower left")
    save_figure(figure, "cut-against-time.png")
