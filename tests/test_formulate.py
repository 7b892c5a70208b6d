"""From a Model to its QUBO, against enumeration."""

import numpy as np
import pytest
from quboard.core.recipe import Recipe
from quboard.transforms.bounds import tightened
from quboard.transforms.encode import ENCODINGS
from quboard.transforms.formulate import formulate_model
from small_models import all_states, random_small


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
