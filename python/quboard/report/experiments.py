"""Views of the annealing commands' results: sample, embed, tune and audit."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from quboard.report import answers, words
from quboard.report.answers import View, listed
from quboard.report.words import duration, line, number, table

if TYPE_CHECKING:
    from quboard.studies.analysis import SampleResult
    from quboard.studies.audit import Audit
    from quboard.studies.embed import Embeddings
    from quboard.studies.tune import Tuning

_BARS, _CLASSES = 10, 12


def _figures(result: SampleResult) -> dict[str, str]:
    run, reads = result.run, result.reads
    rows = {
        "weights": words.weights(run.qubo.weights),
        "QUBO": words.qubo_summary(run.qubo.describe()),
    }
    if run.qubo.soft_pin is not None:
        rows["soft pin"] = number(run.qubo.soft_pin)
    if reads:
        low, high = result.valid_interval
        rows["valid"] = (
            f"{result.valid:,} of {reads:,}: {result.valid_share:.1%} (95% interval {low:.1%} "
            f"to {high:.1%})"
        )
        rows["ground energy"] = (
            "not known" if result.ground_energy is None else number(result.ground_energy)
        )
        rows["lowest energy"] = number(result.energies[0][0])
        if result.best.objective is not None:
            rows["best objective"] = number(result.best.objective)
        if result.optimal is not None:
            rows["optimal reads"] = f"{result.optimal:,}"
        if result.broken:
            rows["failed reads break"] = ", ".join(
                f"{group} ({n:,})" for group, n in list(result.broken.items())[:8]
            )
        share = (
            f" of {result.all_solutions:,} ({result.distinct / result.all_solutions:.1%})"
            if result.all_solutions
            else ""
        )
        classes = (
            f", in {result.classes:,} class{'es' * (result.classes > 1)}" if result.classes else ""
        )
        rows["distinct solutions"] = f"{result.distinct:,}{share}{classes}"
        rows["sampling time"] = duration(result.seconds)
        rows["time to solution (99%)"] = duration(result.tts99)
    if result.chain_break_fraction is not None:
        rows["broken chains"] = f"{result.chain_break_fraction:.1%}"
    if result.repair:
        rows["valid after repair"] = f"{result.repair['valid'] / reads:.1%}"
        rows["repair alone, from random states"] = (
            f"{result.repair['valid_from_random'] / reads:.1%}"
        )
    return rows | words.facts(run.info)


def side_by_side(results: Sequence[SampleResult]) -> list[list[str]]:
    """The runs' figures as rows: a label, then one cell a formulation."""
    figures = [_figures(result) for result in results]
    labels = dict.fromkeys(label for each in figures for label in each)
    return [[label, *(each.get(label, "-") for each in figures)] for label in labels]


def title(result: SampleResult) -> str:
    run = result.run
    what = "dry run, nothing was sent" if run.info.get("dry_run") else f"seed {run.seed}"
    return f"{result.problem} sampled by {run.solver}, {what}" + f": {words.SIMULATION}" * bool(
        run.info.get("simulated")
    )


def _histogram(heading: str, energies: list[tuple[float, int]], ground: float | None) -> View:
    bars = [(number(e), n, "ground" * (e == ground)) for e, n in energies[:_BARS]]
    if ground is not None and energies[0][0] > ground:
        bars.insert(0, (number(ground), 0, "ground"))
    if higher := energies[_BARS:]:
        bars.append((f"up to {number(higher[-1][0])}", sum(n for _, n in higher), ""))
    most = max(n for _, n, _ in bars)
    yield line("")
    yield table(
        [heading, "reads", "", ""],
        ((e, f"{n:,}", "█" * -(-30 * n // most), mark) for e, n, mark in bars),
    )


def study(results: Sequence[SampleResult]) -> View:
    yield line(title(results[0]), "bold")
    yield table(["formulation", *(r.run.qubo.formulation for r in results)], side_by_side(results))
    for result in (r for r in results if r.reads):
        name = result.run.qubo.formulation
        if result.best.stop == "time_limit":
            yield line(
                f"{name}: only {result.reads:,} of {result.run.options['reads']:,} reads were "
                "drawn",
                "yellow",
            )
        yield from _histogram(f"energy ({name})", result.energies, result.ground_energy)
        if result.chip_energies:
            where = "the simulated chip" if result.run.info.get("simulated") else "the chip"
            yield from _histogram(f"energy on {where}", result.chip_energies, result.ground_energy)
        if classes := result.class_shares:
            rows = (
                (
                    k,
                    c.distinct,
                    f"{c.reads:,}",
                    f"{c.share:.1%}",
                    " ".join(map(str, c.solution.ravel()[:16])) + " ..." * (c.solution.size > 16),
                )
                for k, c in enumerate(classes[:_CLASSES], 1)
            )
            yield line("")
            yield table([f"class ({name})", "solutions", "reads", "share", "one of them"], rows)
            if len(classes) > _CLASSES:
                yield line(
                    f"and {len(classes) - _CLASSES:,} more classes; --json has them all", "dim"
                )
        else:
            yield from answers.solution(result.best)


def embeddings(found: Embeddings) -> View:
    yield line(
        f"{found.problem} ({found.formulation}) on {found.chip}: {found.variables:,} "
        f"variables, {found.couplers:,} couplers",
        "bold",
    )
    rows = (
        (
            t.seed,
            number(t.heuristic_qubits),
            number(found.clique_qubits),
            number(t.qubits),
            number(t.longest_chain),
        )
        for t in found.tries
    )
    yield table(["seed", "heuristic", "clique", "qubits", "longest chain"], rows)
    yield line(
        f"qubits: mean {found.qubits:.1f}, spread {found.spread:.1f}; longest chain "
        f"{found.longest_chain}"
    )


def tuning(found: Tuning) -> View:
    solver = found.solver + " (simulation)" * found.simulated
    yield line(
        f"{found.problem} on {solver}: {found.trials} trials, confirmed on fresh seeds", "bold"
    )
    if found.target is not None:
        yield line(f"A success is a valid read with objective {number(found.target)}.")
    rows = (
        (
            name,
            words.weights(score.weights)
            + (f", chain strength {score.chain_strength:.3g}" if score.chain_strength else ""),
            f"{score.reads:,}",
            f"{score.valid / score.reads:.1%}",
            f"{score.hits / score.reads:.1%}",
            duration(score.tts99),
        )
        for name, score in (("start", found.default), ("tuned", found.tuned))
    )
    yield table(["", "weights", "reads", "valid", "successes", "time to solution (99%)"], rows)
    if not found.improved:
        yield line("Nothing beat the starting weights.", "yellow")
    elif not found.safe:
        yield line("These weights are not known to be safe; audit can tell.", "yellow")
    yield line(f"Use: {shlex.join(found.flags)}")


def audit(found: Audit) -> View:
    style = {"safe": "bold green", "unsafe": "bold red", "unknown": "bold yellow"}[found.verdict]
    yield line(
        f"{found.problem} ({found.qubo['formulation']}; {words.weights(found.weights)}): "
        f"{found.verdict}",
        style,
    )
    yield line(f"QUBO: {words.qubo_summary(found.qubo)}")
    if example := found.counterexample:
        yield line(
            f"This point has energy {number(example.energy)}, and the optimum "
            f"{number(found.optimum_energy)}:"
        )
        yield line(f"  at 1: {listed(example.ones)}")
        yield line(f"  breaks: {listed(example.broken, 40)}")
    if found.smallest_safe_weight is not None:
        yield line(
            f"Safe means strictly above {number(found.smallest_safe_weight)} ({found.units})."
        )
    if found.detail:
        yield line(found.detail)
    yield line(f"by {found.solver} in {duration(found.seconds)}", "dim")
