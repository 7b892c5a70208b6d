"""The file beside the manual's page, with a row for each run on a single instance."""

import csv

from measure import DOCS

FILE = DOCS / "benchmarks.csv"
SERIES = "family", "solver", "cores", "limit"
"""Rows that agree in these are replaced together."""
COLUMNS = (
    *(*SERIES, "instance", "seed", "best_known", "found", "gap", "primal_integral"),
    *("seconds_to_best", "seconds_to_proof", "bound"),
    *("bits", "sweeps", "reads", "hits", "valid_share", "time_to_solution"),
)


def _series(row):
    return tuple(str(row.get(column, "")) for column in SERIES)


def _cell(column, value):
    if not isinstance(value, float):
        return value
    return f"{value:.12g}" if column in ("best_known", "found", "bound") else f"{value:.4g}"


def keep(runs):
    """Put these runs in place of the earlier ones of their series."""
    earlier = list(csv.DictReader(FILE.read_text().splitlines())) if FILE.exists() else []
    replaced = set(map(_series, runs))
    with FILE.open("w", newline="") as file:
        table = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        table.writeheader()
        table.writerows(row for row in earlier if _series(row) not in replaced)
        table.writerows({key: _cell(key, value) for key, value in run.items()} for run in runs)
