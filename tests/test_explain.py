"""explain: a conflict is infeasible, and feasible without any one part, by enumeration."""

import itertools
import math

import numpy as np
import pytest
import quboard
from quboard import InputError, Magic, Queens
from quboard.core.clock import Clock
from quboard.studies.explain.shrink import Feasibility, Shrinking
from support import FAULTS, binary_model, refusal, run, run_json


def model_file(tmp_path, text):
    path = tmp_path / "model.lp"
    path.write_text(f"Minimize\n obj: 0 x\nSubject To\n{text}\nEnd\n")
    return quboard.read("model", path)


def is_feasible(fixed, rows):
    choices = [(0, 1) if value is None else (value,) for value in fixed.values()]
    points = (dict(zip(fixed, bits, strict=True)) for bits in itertools.product(*choices))
    return any(
        all(
            low <= sum(c * point[v] for v, c in terms.items()) <= high
            for _, terms, low, high in rows
        )
        for point in points
    )


def random_statement(seed):
    rng = np.random.default_rng(seed)
    names = [f"v{k}" for k in range(7)]
    fixed = {name: int(rng.integers(2)) if rng.random() < 0.3 else None for name in names}
    # One model in three has numbers that a solver's tolerances would blur.
    scale, rows = (10**9 if seed % 3 == 0 else 1), []
    for r in range(rng.integers(2, 8)):
        chosen = rng.choice(names, rng.integers(2, 5), replace=False).tolist()
        terms = {
            name: int(rng.choice([-2, -1, 1, 2, 3]) * scale + rng.integers(2)) for name in chosen
        }
        at = sum(c for c in terms.values() if rng.random() < 0.5)
        rows.append((f"r{r}", terms, *[(at, at), (at, math.inf), (-math.inf, at)][rng.integers(3)]))
    return fixed, rows


def test_conflicts_are_infeasible_and_minimal():
    statuses = []
    for seed in range(60):
        fixed, rows = random_statement(seed)
        found = quboard.explain(binary_model("random", fixed, rows, {}))
        statuses.append(found.status)
        assert found.status == ("feasible" if is_feasible(fixed, rows) else "infeasible"), seed
        parts = {*found.rows, *found.bounds}

        def holds(kept, fixed=fixed, rows=rows):
            values = {name: value if name in kept else None for name, value in fixed.items()}
            return is_feasible(values, [row for row in rows if row[0] in kept])

        if found.status == "infeasible":
            assert found.minimal and not holds(parts), seed
            assert all(holds(parts - {part}) for part in parts), seed
    assert min(statuses.count("feasible"), statuses.count("infeasible")) >= 10


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a: x + y >= 5\nb: x + z <= 9\nBounds\nx <= 2\ny <= 2.5",
         ["a: x + y >= 5", "0 <= x <= 2", "0 <= y <= 2.5"]),
        ("a: x + y <= -1", ["a: x + y <= -1", "x >= 0", "y >= 0"]),
        ("odd: 2 x - 2 y = 1\nb: x + y <= 9\nGenerals\nx y", ["odd: 2 x - 2 y = 1"]),
        ("a: x + y >= 3\nBinaries\nx y", ["a: x + y >= 3"]),
        ("a: x + y >= 2\nBounds\nx = 0\nBinaries\nx y", ["a: x + y >= 2", "x = 0"]),
        ("a: x + y >= 1\nBounds\n3 <= z <= 2", ["3 <= z <= 2"]),
        ("a: x + y >= 1\nnone: 0 x >= 1", ["none: 0 >= 1"]),
        ("a: x - y >= 1\nb: y - z >= 1\nc: z - x >= -1.99\nd: x + z <= 70",
         ["a: x - y >= 1", "b: y - z >= 1", "c: -x + z >= -1.99"]),
    ],
)  # fmt: skip
def test_bounds_of_every_kind(tmp_path, text, lines):
    found = quboard.explain(model_file(tmp_path, text))
    assert [line.replace("- x", "-x") for line in found.lines] == lines and found.minimal


def test_a_conflict_within_the_tolerance_is_settled_either_way(tmp_path):
    found = quboard.explain(model_file(tmp_path, "a: x + y >= 1\nb: x + y <= 0.9999995"))
    assert found.status == "feasible" or (found.rows, found.minimal) == (["a", "b"], True)


def test_an_unbounded_model_is_feasible(tmp_path):
    (tmp_path / "up.lp").write_text("Maximize\n obj: x\nSubject To\n a: x - y >= 1\nEnd\n")
    found = run_json("explain", "model", tmp_path / "up.lp")
    assert (found["status"], found["rows"], found["bounds"]) == ("feasible", [], [])


def test_spins_are_shown_as_written():
    import dimod

    s, t = dimod.Spins("st")
    cqm = dimod.ConstrainedQuadraticModel()
    cqm.add_constraint(s + t == 1, label="odd")
    assert quboard.explain(cqm).lines == ["odd: s + t = 1"]


def test_the_roster():
    found = run_json("explain", "model", FAULTS / "roster-infeasible.lp", code=1)
    assert found["status"] == "infeasible" and found["minimal"] and 0 < len(found["rows"]) < 12
    assert all("_6" in name for name in found["rows"] + found["bounds"])


def queens_has_solution(n, names):
    givens = [(name.split()[0], *map(int, name.split()[1].split(","))) for name in names]
    return any(
        len({c + r for r, c in enumerate(columns)})
        == len({c - r for r, c in enumerate(columns)})
        == n
        and all((columns[r - 1] == c) == (kind == "pin") for kind, r, c in givens)
        for columns in itertools.permutations(range(1, n + 1))
    )


@pytest.mark.parametrize("solver", ["highs", "search"])
def test_queens_conflicts_are_infeasible_and_minimal(solver):
    conflicts = 0
    for seed in range(16):
        rng, n = np.random.default_rng(seed), 5 + seed % 2
        pins, blocked = (rng.integers(1, n + 1, (size, 2)) for size in (seed % 3, 8))
        puzzle = Queens(n, pins, blocked)
        found = quboard.explain(puzzle, solver)
        assert (found.status == "feasible") == queens_has_solution(n, puzzle.given_names())
        if found.status == "infeasible":
            conflicts, parts = conflicts + 1, set(found.bounds)
            assert found.minimal and not queens_has_solution(n, parts)
            assert all(queens_has_solution(n, parts - {part}) for part in parts)
    assert 5 < conflicts < 16


@pytest.mark.parametrize(
    ("puzzle", "names"),
    [
        (Queens(3), []),
        (Queens(3, [(1, 1), (2, 2)]), []),
        (Magic(2, [(1, 1, 1)]), []),
        (Queens(4, [(1, 2), (4, 4)]), ["pin 4,4"]),
        (Queens(8, [(1, 1), (2, 5)], [(2, 5), (8, 1)]), ["pin 2,5", "block 2,5"]),
        (Queens(5000, [(1, 1), (2, 5), (70, 70)]), ["pin 1,1", "pin 70,70"]),
        (Magic(3, [(1, 1, 2), (2, 2, 4)]), ["clue 2,2=4"]),
        (Magic(4, [(1, 1, 7), (2, 3, 1), (4, 4, 7)]), ["clue 1,1=7", "clue 4,4=7"]),
    ],
    ids=str,
)
def test_puzzles(puzzle, names):
    found = quboard.explain(puzzle)
    assert (found.status, found.bounds, found.minimal) == ("infeasible", names, True)
    assert ("The rules alone" in str(found)) == (not names)


def test_the_command_draws_a_conflict(tmp_path):
    picture = tmp_path / "why.svg"
    done = run("explain", "queens", 8, "--pin=1,1", "--pin=2,5", "--pin=4,4", "--plot", picture)
    assert done.returncode == 1 and "  pin 1,1\n  pin 4,4\n" in done.stdout
    assert "#d62728" in picture.read_text()
    quboard.plot_conflict(quboard.explain(Magic(3, [(2, 2, 4)])), picture)
    assert "#d62728" in picture.read_text()
    no_board = run("explain", "model", FAULTS / "set-cover.lp", "--plot", picture)
    assert "no board" in refusal(no_board)


def test_what_cannot_be_done_is_refused(tmp_path):
    with pytest.raises(InputError, match="anneal cannot explain"):
        quboard.explain(Queens(3), "anneal")
    with pytest.raises(InputError, match="no conflict to draw"):
        quboard.plot_conflict(quboard.explain(Queens(4)), tmp_path / "none.png")


def test_no_time_gives_unknown():
    found = run_json("explain", "queens", 6, "--pin=1,1", "--time-limit=1e-9", code=3)
    assert (found["status"], found["bounds"], found["minimal"]) == ("unknown", [], False)


def test_a_conflict_outlives_the_deadline(fake):
    puzzle = Queens(8, [(1, 1), (2, 5), (4, 4)])
    found = quboard.explain(puzzle, fake("shrugs"), time_limit=1)
    assert (found.status, found.minimal) == ("infeasible", False)
    assert {"pin 1,1", "pin 4,4"} <= set(found.bounds)
    assert "before the conflict was minimal" in str(found) and "none can be" not in str(found)


def test_a_part_that_cannot_be_decided_stays_and_is_not_called_needed():
    def test(kept, _):
        return Feasibility("feasible" if not kept[1] else "infeasible" if kept[3] else "unsure")

    shrinking = Shrinking(test, lambda kept: kept, np.ones(8, bool), Clock(1000))
    list(shrinking.steps(1))
    assert np.flatnonzero(shrinking.kept).tolist() == [1, 3] and not shrinking.minimal
