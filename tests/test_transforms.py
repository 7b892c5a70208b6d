"""Every transform, held against enumeration to what the protocol promises."""

import itertools
from dataclasses import replace
from fractions import Fraction

import kind_cases
import numpy as np
import pytest
from enumeration import Case, random_case
from exact_support import model_of, solved_by
from quboard.core.model import Family, Model, Objective, Variables
from quboard.core.recipe import Recipe
from quboard.core.solver import Outcome, Settings
from quboard.core.transform import Chain, Rewriting
from quboard.engines.anneal.constrained import Program
from quboard.engines.anneal.constrained.reduction import presolve
from quboard.engines.anneal.spins import Ising
from quboard.engines.anneal.spins.reduction import contract, eliminate
from quboard.errors import TooLarge
from quboard.runs.exact.ranges import small_boxes, within_value
from quboard.transforms.big_m import with_small_switches
from quboard.transforms.formulate import formulate_model
from quboard.transforms.large_integers import in_digits
from quboard.transforms.linearise import linearised
from quboard.transforms.narrow import narrowed
from quboard.transforms.plan import solve_through
from quboard.transforms.presolve import integer_program
from quboard.transforms.scaling import scaled
from quboard.transforms.shifting import shifted, without_constants
from quboard.transforms.spins import spins_as_binaries
from scipy import sparse

FAR = 1_700_000_000


def far_case(seed):
    """Two dates, a switch with a huge coefficient, and a continuous constant."""
    rng = np.random.default_rng(seed)
    gap, big = rng.integers(-3, 4).item(), 10 ** rng.integers(5, 11).item()
    rows = [([1, -1, big, 2], None, big + gap), ([-1, 1, -big, 0], None, -1)]
    bounds = [(FAR, FAR + 4), (FAR + 1, FAR + 3), (0, 1), (Fraction(1, 2),) * 2]
    return Case(bounds, rows, rng.integers(-5, 6, 4).tolist(), maximise=seed % 2, continuous=1)


def points_of(case):
    """Each valid point, where the continuous variables are at a vertex."""
    count = len(case.bounds) - case.continuous
    domains = [range(int(lower), int(upper) + 1) for lower, upper in case.bounds[:count]]
    points = (p for whole in itertools.product(*domains) for p in case._vertices(list(whole)))
    return [point for point in points if case.admits(point)]


def small(shape):
    return lambda seed: random_case(shape, seed)


def half_way(model):
    """A value that some points are as good as, and others are not."""
    best = solved_by("highs", model)
    return np.inf if best.point is None else model.objective.sign * best.value + 2


def sparse_case(seed):
    """Binaries without constraints, some with few neighbours."""
    rng = np.random.default_rng(seed)
    pairs = [pair for pair in itertools.combinations(range(9), 2) if rng.random() < 0.55]
    products = dict(zip(pairs, rng.choice([-5, -2, 1, 3], len(pairs)).tolist(), strict=True))
    return Case([(0, 1)] * 9, [], rng.integers(-4, 5, 9).tolist(), products)


def slack_case(seed):
    """A fixed variable, and an integer that one equality defines, in a product."""
    rng = np.random.default_rng(seed)
    rows = [([2, 3, 1, 1], 9, 9), ([1, -1, 1, 0], None, 3)]
    costs, products = rng.integers(-5, 6, 4).tolist(), {(0, 3): rng.integers(1, 4).item()}
    return Case([(0, 3), (-1, 2), (2, 2), (0, 5)], rows, costs, products)


def objective_of(linear, quadratic, constant):
    products = quadratic.tocoo()
    return Objective.of(linear, (products.row, products.col, products.data), constant=constant)


def in_bits(of_spins):
    """A transform of Ising models, as one of Models."""

    def make(model):
        transform = of_spins(Ising.of(model.objective))
        core, size = transform.model, transform.model.size
        if not 0 < size < len(model.variables):
            return None
        objective = objective_of(core.fields, sparse.triu(core.couplers), core.offset)
        variables = replace(Variables.binaries(Family("s", (size,))), lower=-np.ones(size))
        new = spins_as_binaries(Model.of(variables, objective=objective), np.ones(size, bool))

        def via(spin_map):
            return lambda bits: (spin_map(2 * bits.astype(np.int8) - 1) + 1) // 2

        ways = via(transform.back), via(transform.forward)
        return Rewriting(transform.name, new, *ways, transform.keeps)

    return make


def contracted(ising):
    return contract(ising, np.random.default_rng(0).choice(np.int8([-1, 1]), (3, ising.size)))


def substituted_in_floats(model):
    variables, objective = model.variables, model.objective
    costs, rows = (objective.linear, objective.quadratic), (model.matrix, model.lower, model.upper)
    program = Program(variables.lower, variables.upper, *costs, *rows)
    reduction = presolve(program)
    smaller = reduction.model
    objective = objective_of(smaller.linear, smaller.quadratic, program.value(reduction.shift))
    new = replace(smaller.without_objective(), objective=objective)
    return Rewriting(reduction.name, new, reduction.back, reduction.forward, reduction.keeps)


TRANSFORMS = {
    "graph reduction": (in_bits(lambda ising: eliminate(ising, lambda: False)), sparse_case),
    "contraction": (in_bits(contracted), sparse_case),
    "substitution": (substituted_in_floats, slack_case),
    "linear products": (linearised, small("quadratic")),
    "rows in digits": (lambda model: narrowed(model, 100), small("integer")),
    "integers in digits": (lambda model: in_digits(model, np.array([FAR, FAR, 0, 0])), far_case),
    "shift": (shifted, far_case),
    "constants": (without_constants, far_case),
    "smaller big-M": (with_small_switches, far_case),
    "scale": (scaled, small("mixed")),
    "small values": (lambda model: next(small_boxes(model)), far_case),
    "ranges of better points": (lambda model: within_value(model, half_way(model)), far_case),
    "presolve": (lambda model: integer_program(model, {}, need_bounds=True), small("integer")),
    "penalty QUBO": (lambda model: formulate_model(model, Recipe()), small("integer")),
}


def completed(model, start):
    """The best point of a model that begins with these values."""
    lower, upper = model.variables.lower.copy(), model.variables.upper.copy()
    assert not model.variables.outside(np.append(start, lower[len(start) :]))[: len(start)].any()
    integer = model.variables.integer[: len(start)]
    lower[: len(start)][integer] = upper[: len(start)][integer] = start[integer]
    return solved_by(
        "highs", replace(model, variables=replace(model.variables, lower=lower, upper=upper))
    )


def check_transform(transform, model, solutions, value_of):
    """``solutions`` are the model's valid points by an oracle, which ``value_of`` values."""
    sign, new = model.objective.sign, transform.model
    best = min((sign * value_of(point) for point in solutions), default=None)
    found = solved_by("highs", new)
    if found.point is None:
        assert found.status == "infeasible" and (best is None or transform.keeps == "some")
        return
    back = model.variables.rounded(transform.back(found.point))
    value = pytest.approx(new.objective.sign * found.value, rel=1e-9)
    assert model.admits(back)
    assert sign * float(model.value(back)) == value
    assert transform.keeps == "some" or float(best) == value
    for point in solutions[:: max(1, len(solutions) // 3)] if transform.keeps == "all" else []:
        start = transform.forward(np.array(point, float))
        if start is not None:
            there = completed(new, start)
            again = transform.back(there.point)
            assert again[model.variables.integer].tolist() == [
                x for x, whole in zip(point, model.variables.integer, strict=True) if whole
            ]
            reached, wanted = new.objective.sign * there.value, float(sign * value_of(point))
            assert reached <= wanted + 1e-9 * abs(wanted)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_keeps_what_it_says(name):
    make, case_of = TRANSFORMS[name]
    names = []
    for seed in range(12):
        case = case_of(seed)
        model = model_of(case)
        try:
            transform = make(model)
        except TooLarge:
            continue
        if transform is not None:
            names.append(transform.name)
            check_transform(transform, model, points_of(case), case.value)
    assert names.count(name) >= 4


@pytest.mark.parametrize("kind", kind_cases.KINDS)
def test_the_qubo_of_each_kind_keeps_every_solution(kind):
    for seed in range(3):
        case = kind_cases.kind_case(kind, seed, binary=seed > 0)
        model = kind_cases.model_of(case)
        check_transform(formulate_model(model, Recipe()), model, case.solutions(), case.value)


@pytest.mark.parametrize(
    ("keeps", "status", "bound"), [("optimum", "solved", 3), ("some", "feasible", None)]
)
def test_a_proof_carries_back_only_if_the_optimum_is_kept(keeps, status, bound):
    model = model_of(Case([(0, 3)], [], [1], maximise=True))
    negated = model_of(Case([(-3, 0)], [], [1]))
    chain = Chain(model).then(Rewriting("mirror", negated, np.negative, np.negative, keeps))

    def solve(inner, settings):
        assert (settings.start.tolist(), settings.target) == ([-1], -2)
        return Outcome("solved", point=np.array([-3]), value=-3, bound=-3)

    found = solve_through(chain, solve, model, Settings(start=np.array([1]), target=2))
    assert (found.status, found.point.tolist(), found.value, found.bound) == (status, [3], 3, bound)
    assert found.info["transforms"] == ["mirror"]
