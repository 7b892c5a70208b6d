"""Views of embed, tune and audit."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from quboard.errors import counted
from quboard.report import words
from quboard.report.words import View, duration, line, listed, number, paragraph, share, table

if TYPE_CHECKING:
    from quboard.studies.audit import Audit
    from quboard.studies.embed import Embeddings
    from quboard.studies.tuning import Score, Tuning

_VERDICT_STYLES = {"safe": "bold green", "unsafe": "bold red", "unknown": "bold yellow"}


def embeddings(found: Embeddings) -> View:
    size = f"{counted(found.variables, 'variable')}, {counted(found.couplers, 'coupler')}"
    yield paragraph(f"{found.problem} ({found.formulation}) on {found.chip}: {size}", "bold")
    rows = (
        map(number, (t.seed, t.heuristic_qubits, found.clique_qubits, t.qubits, t.longest_chain))
        for t in found.tries
    )
    yield table(["seed", "heuristic", "clique", "qubits", "longest chain"], map(list, rows))
    if len(found.tries) > 1:
        qubits = f"qubits: mean {found.qubits:.1f}, spread {found.spread:.1f}"
        yield line(f"{qubits}; longest chain {found.longest_chain}")


def tuning(found: Tuning) -> View:
    solver = words.solver_name(found.solver, {"simulated": found.simulated})
    trials = counted(found.trials, "trial")
    yield paragraph(f"{found.problem} on {solver}: {trials}, confirmed on fresh seeds", "bold")
    if found.target is not None:
        yield line(f"A success is a valid read with objective {number(found.target)} or better.")
    elif found.problem.optimises:
        yield line("No good objective is known, so any valid read is a success. Give --target.")
    yield table(
        ["", "weights", "reads", "valid", "successes", "time to solution (99%)"],
        [["start", *_cells(found.default)], ["tuned", *_cells(found.tuned)]],
    )
    for name, score in (("start", found.default), ("tuned", found.tuned)):
        if score.moves:
            yield paragraph(f"{name}: sampler of the QUBO ({score.moves})")
    if not found.conclusive:
        yield paragraph(
            "Inconclusive: no read was a success, so no weights are recommended. "
            "Raise --reads or --sweeps, or give an easier --target.",
            "yellow",
        )
        return
    if not found.improved:
        yield line("Nothing beat the starting weights.", "yellow")
    elif not found.safe:
        yield line("These weights are not known to be safe; audit can tell.", "yellow")
    yield line(f"Use: {shlex.join(found.flags)}")


def _cells(score: Score) -> list[str]:
    choice = words.weights(score.weights)
    if score.chain_strength:
        choice += f", chain strength {score.chain_strength:.3g}"
    shares = share(score.valid / score.reads), share(score.hits / score.reads)
    return [choice, f"{score.reads:,}", *shares, duration(score.tts99)]


def audit(found: Audit) -> View:
    yield paragraph(f"{found.problem}: {found.verdict}", _VERDICT_STYLES[found.verdict])
    yield words.qubo_table(found.qubo)
    yield line("")
    yield from map(paragraph, found.qubo.get("notes", ()))
    if example := found.counterexample:
        yield paragraph(
            f"An optimal solution has energy {number(found.optimum_energy)}. "
            f"This state is not one, and has {number(example.energy)}:"
        )
        values = [f"{name}={number(value)}" for name, value in example.values.items()]
        yield words.labelled("  not zero:", listed(values, 200))
        yield words.labelled("  breaks:  ", listed(example.broken, 40))
    yield from _safe_weights(found)
    if found.detail:
        yield paragraph(found.detail)
    prover = "enumeration" if found.method == "enumeration" else found.solver
    yield line(f"by {prover} in {duration(found.seconds)}", "dim")


def _safe_weights(found: Audit) -> View:
    if found.smallest_safe_weight is None:
        return
    if not found.weights:
        yield line("The QUBO has no penalty, so there is no weight to choose.")
    elif found.smallest_safe_weight == 0:
        yield line("Every weight above 0 is safe.")
    else:
        weight = number(found.smallest_safe_weight)
        yield paragraph(f"Every weight above {weight} is safe, and {weight} itself is not.")
        yield paragraph(f"That is {found.units}.", "dim")
