"""Large inputs: reading and checking, time limits, refusals, and a graph of a million nodes."""

import statistics
from dataclasses import replace
from functools import partial

import highspy
import numpy as np
import quboard
from measure import ALONE, BIN, VERSUS, alone, ours, stopwatch, timed, versus
from quboard.core import kinds
from quboard.report.words import duration
from scipy import sparse

ROW_LENGTH = 10
KIND_FORMATS = {
    **dict.fromkeys(("quadratic", "indicator", "SOS", "semi-continuous"), ("lp", "mps", "mof")),
    **dict.fromkeys(("cubic", "cubic objective"), ("mof",)),
}


def set_cover(nonzeros):
    """A set cover with costs in cents, and half as many variables as constraints."""
    rng, height = np.random.default_rng(0), nonzeros // ROW_LENGTH
    width = height // 2
    columns = rng.integers(width, size=(height, 1)) + np.arange(ROW_LENGTH) * rng.integers(
        1, 99, (height, 1)
    )
    entries = (
        rng.integers(1, 9, nonzeros),
        (np.repeat(np.arange(height), ROW_LENGTH), columns.ravel() % width),
    )
    matrix = sparse.csr_array(entries, (height, width), dtype=float)
    rows = quboard.Rows(quboard.Family("cover", (height,)), matrix, 1, np.inf)
    variables = quboard.Variables.binaries(quboard.Family("x", (width,)))
    return quboard.Model.of(
        variables, [rows], quboard.Objective.of(rng.integers(1, 9999, width) / 100)
    )


def model_of_kind(kind, terms):
    """A model with so many terms of one kind, ten a constraint, that the point of zeros keeps."""
    rng, height = np.random.default_rng(0), terms // ROW_LENGTH
    width = terms if kind == "semi-continuous" else height // 2
    family, zeros, each = quboard.Family("c", (height,)), np.zeros(height), np.arange(terms)
    row, place = np.divmod(each, ROW_LENGTH)
    columns = (rng.integers(width, size=height)[row] + place * 7) % width
    cents = rng.integers(1, 9999, terms) / 100

    def products(degree, rows=row):
        others = (
            (columns + rng.integers(100, width - 100, terms)) % width for _ in range(degree - 1)
        )
        return kinds.Terms.gathered(rows.max() + 1, [(rows, cents, columns, *others)])

    limits = zeros - np.inf, zeros + 100
    group = {
        "quadratic": lambda: kinds.Polynomials(family, products(2), *limits),
        "cubic": lambda: kinds.Polynomials(family, products(3), *limits),
        "cubic objective": lambda: kinds.HigherTerms(
            quboard.Family("c", (1,)), products(3, 0 * row)
        ),
        "indicator": lambda: kinds.Indicators(
            family, products(1), *limits, rng.integers(width, size=height), np.arange(height) % 2
        ),
        "SOS": lambda: kinds.OrderedSets(
            family,
            kinds.Terms.gathered(height, [(row, place + 1, columns)]),
            np.arange(height) % 2 + 1,
        ),
        "semi-continuous": lambda: kinds.SemiContinuous(
            quboard.Family("c", (terms,)), kinds.each_alone(each), cents, cents + 100
        ),
    }[kind]()
    variables = quboard.Variables.binaries(quboard.Family("x", (width,)))
    if kind == "semi-continuous":
        variables = replace(variables, upper=group.upper, integer=np.zeros(width, bool))
    objective = quboard.Objective.of(rng.integers(1, 9999, width) / 100)
    return quboard.Model.of(variables, [], objective, [group])


def _read_and_check(path, value=1):
    problem = quboard.read("model", path)
    assert quboard.verify(problem, dict.fromkeys(problem.model().variables.labels(), value)).valid


def _read_by_highs(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    assert highs.readModel(str(path)) == highspy.HighsStatus.kOk


def reading(setting):
    yield VERSUS
    for format in ("lp", "mps"):
        path = setting.scratch / f"cover.{format}"
        quboard.export(set_cover(10**6), path, format)
        mine, theirs = (
            statistics.median(
                stopwatch(lambda job=job, path=path: job(path))[1] for _ in setting.seeds
            )
            for job in (_read_and_check, _read_by_highs)
        )
        yield versus(
            f"read and check a million nonzeros, {format.upper()}",
            mine,
            "HiGHS, reading alone",
            theirs,
        )


def reading_kinds(setting):
    formats = {"lp": "LP", "mps": "MPS", "mof": "MathOptFormat"}
    yield "Kind", *formats.values()
    for kind, holding in KIND_FORMATS.items():
        model, cells = model_of_kind(kind, 10**6), dict.fromkeys(formats, "")
        for format in holding:
            path = setting.scratch / f"kind.{format}"
            quboard.export(model, path, format)
            cells[format] = duration(stopwatch(partial(_read_and_check, path, 0))[1])
        yield kind, *cells.values()


def large(setting):
    yield ALONE
    path = setting.scratch / "large.lp"
    quboard.export(set_cover(9_500_000), path, "lp")
    run = ours("solve", "model", path, "--time-limit", 5, expect=None)
    yield alone(f"`solve --time-limit 5`, 9.5 million nonzeros: {run.result['status']}", [run])
    text = path.read_bytes()
    rows = text[text.index(b" cover") : text.lower().rindex(b"\nb")]
    path.write_bytes(text.replace(rows, rows + b"\n" + rows.replace(b"cover", b"again")))
    yield alone(
        "refuse a file of 19 million nonzeros", [timed(BIN / "quboard", "solve", "model", path)]
    )
    nodes, rng = 10**6, np.random.default_rng(0)
    edges = np.unique(np.sort(rng.integers(1, nodes + 1, (3 * nodes, 2))), axis=0)
    edges = edges[edges[:, 0] != edges[:, 1]]
    np.savetxt(path, edges, "%d %d 1", header=f"{nodes} {len(edges)}", comments="")
    run = ours("solve", "maxcut", path, "--time-limit", 5, expect="feasible")
    yield alone("`solve maxcut --time-limit 5`, a million nodes and 3 million edges", [run])
