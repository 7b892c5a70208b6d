"""From a Model to its QUBO, against enumeration."""

import json
import re

import numpy as np
import pytest
from quboard.core.recipe import Recipe
from quboard.formats.latex import latex
from quboard.formats.qubo_record import qubo_from_record, qubo_record
from quboard.transforms.bounds import tightened
from quboard.transforms.encode import ENCODINGS
from quboard.transforms.formulate import FORMULATIONS, formulate_model
from small_models import INF, Small, all_states, random_small


def as_tuples(points):
    return [tuple(round(x) for x in point) for point in points.tolist()]


def check_by_enumeration(small, qubo):
    """The valid states are the solutions at their costs, and the ground states the optimal ones."""
    states = qubo.penalties.with_slack(all_states(qubo.penalties.bits))
    energies, solutions = qubo.energies(states), small.solutions()
    valid = ~qubo.penalties.misses(states).any(axis=1)
    points = as_tuples(qubo.decoding.points(states[valid]))
    assert set(points) == set(solutions)
    assert energies[valid] == pytest.approx([float(solutions[point]) for point in points])
    if solutions:
        ground = energies <= energies.min() + 1e-9
        assert valid[ground].all()
        assert set(as_tuples(qubo.decoding.points(states[ground]))) == small.optimal()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ground_states_are_the_optimal_solutions(encoding):
    for seed in range(150):
        small = random_small(seed)
        qubo = formulate_model(small.model(), Recipe.of(encoding=encoding))
        assert qubo.safe
        check_by_enumeration(small, qubo)
        for point in small.optimal():
            state = qubo.decoding.state(np.array(point))[None]
            assert not qubo.penalties.misses(state).any()
            assert as_tuples(qubo.decoding.points(state)) == [point]


def test_derived_bounds_keep_every_solution():
    narrowed = 0
    for seed in range(300):
        small = random_small(seed, integers=3, binaries=1)
        model = small.model()
        variables = tightened(model).variables
        narrowed += (variables.upper < model.variables.upper).any()
        for point in small.solutions():
            assert not variables.outside(np.array(point)).any()
    assert narrowed > 50


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_a_stored_qubo_is_the_same(formulation):
    for seed in range(20):
        recipe = Recipe.of(formulation, encoding=ENCODINGS[seed % 4])
        qubo = formulate_model(random_small(seed).model(), recipe)
        stored = qubo_from_record(json.loads(json.dumps(qubo_record(qubo))))
        states = np.random.default_rng(seed).integers(2, size=(50, qubo.size))
        assert (stored.describe(), stored.names()) == (qubo.describe(), qubo.names())
        assert (stored.energies(states) == qubo.energies(states)).all()
        assert (stored.penalties.misses(states) == qubo.penalties.misses(states)).all()
        assert (stored.decoding.points(states) == qubo.decoding.points(states)).all()


def test_latex_has_the_products_and_a_line_a_penalty():
    rows = [("one", [1, 1, 1], 1, 1), ("cap", [1, 1, 0], -INF, 1)]
    small = Small([(0, 1)] * 3, rows, [2, 0, -1], {(0, 2): 3}, constant=4)
    lines = latex(formulate_model(small.model(), Recipe.of(weights={"all": 6})))
    assert [re.sub(r"x_\{\\text\{(v.)}}", r"\1", line) for line in lines][2:-1] == [
        "H ={} & 2 v0 - v2 + 3 v0 v2 + 4",
        r"\\ & + 6 \left(v0 + v1 + v2 - 1\right)^2",
        r"\\ & + 3 \left(v0 + v1\right)\left(v0 + v1 - 1\right)",
    ]
