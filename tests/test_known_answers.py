"""The small inputs in data/faults, each through the public functions, against its right answer."""

import csv

import pytest
import quboard
from support import FAULTS, need

with (FAULTS / "answers.csv").open() as table:
    ANSWERS = list(csv.DictReader(table))


def optima():
    for row in ANSWERS:
        command, first_word = row["command"].split(";")[0].split(), row["right"].split()[0]
        if command[0] == "solve" and first_word.lstrip("-")[0].isdigit():
            solver = command[2] if len(command) > 1 else "auto"
            yield row["file"], "auto", float(first_word)
            if solver != "auto":
                yield row["file"], solver, float(first_word)


def read(name):
    return quboard.read("model", FAULTS / name)


@pytest.mark.parametrize(("name", "solver", "optimum"), list(optima()))
def test_the_optimum(name, solver, optimum):
    if solver != "auto":
        need(solver)
    result = quboard.solve(read(name), solver)
    assert (result.status, result.objective) == ("solved", optimum)


def test_money_sized_numbers_can_be_sampled():
    result = quboard.sample(read("cents-knapsack.lp"), reads=20)
    assert result.best.objective == 173 and result.optimal > 0


def test_a_large_constant_does_not_make_near_misses_optimal():
    result = quboard.sample(
        read("large-constant.lp"), "ocean-sa", reads=200, sweeps=50, beta_range=(0.001, 10)
    )
    qubo, optimum = result.run.qubo, quboard.solve(result.problem).exact_objective
    solutions = map(result.problem.decode, qubo.back(result.run.states))
    values = [result.problem.objective(s) for s in solutions if not result.problem.violations(s)]
    assert result.optimal == values.count(optimum) < len(values)


def test_the_annealer_finds_valid_points():
    assert quboard.solve(read("sudoku.lp"), "anneal").checked
    assert quboard.sample(read("set-cover.lp"), reads=20, sweeps=50, time_limit=8).valid_share == 1
