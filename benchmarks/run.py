"""Run Quboard beside its peers, and print one table.

pip install -e ".[bench]"
python benchmarks/run.py [GROUP ...] [--data FOLDER] [--plot FILE]
"""

import argparse
import tempfile
from pathlib import Path

import annealing
import exact
from matplotlib.figure import Figure
from measure import median, ours, peer

GROUPS = {
    group.__name__: group
    for group in (
        exact.queens,
        exact.magic,
        exact.search,
        exact.count,
        annealing.anneal,
        annealing.models,
        annealing.chips,
    )
}


def plot(path, seeds):
    small = [8, 32, 128, 256, 512]
    curves = {
        "quboard solve": (
            [*small, 10**4, 10**5, 10**6, 10**7],
            lambda n, s: ours("solve", "queens", n, "--seed", s),
        ),
        "quboard solve --full": (
            [*small, 1000],
            lambda n, s: ours("solve", "queens", n, "--full", "--seed", s),
        ),
        "quboard solve --solver anneal": (
            [*small, 1000],
            lambda n, s: ours("solve", "queens", n, "--solver", "anneal", "--seed", s),
        ),
        "Pyomo + HiGHS script": (small, lambda n, s: peer("pyomo", n, s)),
        "CP-SAT script": (small[:3], lambda n, s: peer("cp-sat-queens", n, s)),
    }
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, (sizes, run) in curves.items():
        seconds = [median(run(n, seed) for seed in seeds) for n in sizes]
        axes.loglog(sizes, seconds, "o-" if name.startswith("quboard") else "s--", label=name)
    axes.set(xlabel="N, the number of queens", ylabel="seconds for the whole command")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--data", type=Path, help="the public instances; see docs/benchmarks.md")
    parser.add_argument("--seeds", type=int, default=3, help="how many seeds to run")
    parser.add_argument("--plot", type=Path, help="draw time against N in this file")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    seeds = list(range(arguments.seeds))
    # Fill the kernel cache, as any first use does.
    ours("compare", "queens", 6, expect=None)
    ours("count", "queens", 6, expect=None)
    print("| Work | Quboard | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.groups or GROUPS:
            for row in GROUPS[name](seeds, arguments.data, Path(scratch)):
                print(f"| {' | '.join(row)} |", flush=True)
    if arguments.plot:
        plot(arguments.plot, seeds)


if __name__ == "__main__":
    main()
