"""The public instances of the data folder, with their best known values."""

import csv
import re
from dataclasses import dataclass

import quboard

KINDS = {"maxcut": "maxcut", "qubo": "qubo", "qap": "qap"}
"""The kind of problem in each folder. Any other holds models, and ``proofs`` graphs too."""


@dataclass(frozen=True, eq=False)
class Known:
    name: str
    problem: quboard.Problem
    best: float

    @property
    def tolerance(self):
        """How near a value must be to count as the best known. Models' are published rounded."""
        return abs(self.best) * (1e-6 if self.problem.kind == "model" else 1e-9)

    def gap(self, value):
        """|value - best| / max(|value|, |best|), at most 1, and 1 for no value."""
        if value is None:
            return 1.0
        if self.problem.sign * (value - self.best) <= self.tolerance:
            return 0.0
        return min(1.0, abs(value - self.best) / max(abs(value), abs(self.best)))


def known(data, folder, only=None, pattern=""):
    """A folder's instances that have a solution, narrowed by name or by a pattern for the file."""
    found = []
    for row in csv.DictReader((data / folder / "answers.csv").read_text().splitlines()):
        name, best = _name(row["file"]), row.get("best") or row["optimum"]
        if best == "infeasible" or (only is not None and name not in only):
            continue
        if not re.match(pattern, row["file"]):
            continue
        how = (
            {"layout": row["layout"], "maximise": row["sense"] == "max"} if "layout" in row else {}
        )
        kind = (
            "maxcut" if folder == "proofs" and ".txt" in row["file"] else KINDS.get(folder, "model")
        )
        if row["file"].endswith(".qs"):
            kind = "qubo"
        problem = quboard.read(kind, data / folder / row["file"], **how)
        found.append(Known(name, problem, float(best)))
    return list({each.name: each for each in found}.values())


def _name(file):
    return file.removesuffix(".gz").rpartition(".")[0]
