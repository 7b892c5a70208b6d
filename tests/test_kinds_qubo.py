"""Every kind as a QUBO: its ground states by enumeration, its bits, and the commands on it."""

import itertools
import random
from fractions import Fraction

import dimod
import numpy as np
import pytest
import quboard
from enumeration import Case
from kind_cases import KINDS, KindCase, kind_case, model_of
from quboard.errors import TooLarge
from quboard.formats.models import parse_model
from quboard.transforms.encode import ENCODINGS

MOST_BITS = 15


def all_states(size):
    return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(np.int8)


def energies(qubo, states):
    """By dimod, from the expanded coefficients."""
    bqm = qubo.to_bqm(named=False)
    return bqm.energies((states, range(qubo.size))) if qubo.size else np.array([bqm.offset])


def least_energies(qubo):
    """For each point, the least energy of its states."""
    states = all_states(qubo.size)
    found = energies(qubo, states)
    # The auxiliary and slack bits come last, so they tell apart the rows of this table.
    own = qubo.penalties.bits - qubo.auxiliary_bits
    least = found.reshape(-1, 2**own).min(axis=0)
    order = np.argsort(-least)
    points = map(tuple, qubo.back(states[order]).tolist())
    return dict(zip(points, least[order].tolist(), strict=True))


def check_ground_states(case, qubo):
    """The ground states are the optima, and each solution has a state at or below its value."""
    sign, least = -1 if case.linear.maximise else 1, least_energies(qubo)
    values = {x: sign * case.value(x) for x in case.solutions()}
    optimum = min(values.values())
    assert qubo.safe and min(least.values()) == pytest.approx(float(optimum), abs=1e-7)
    ground = {x for x, energy in least.items() if energy < optimum + 1e-7}
    assert ground == {x for x, value in values.items() if value == optimum}
    assert all(least[x] <= value + 1e-7 for x, value in values.items())


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("kind", [*KINDS, "all"])
def test_the_ground_states_are_the_optima(kind, encoding):
    checked = 0
    for seed in range(200):
        case = kind_case(kind, seed, binary=encoding == "binary" and seed % 2 == 1)
        if sum(upper - lower for lower, upper in case.linear.bounds) > 8 or not case.solutions():
            continue
        qubo = quboard.formulate(model_of(case), encoding=encoding)
        if qubo.size <= MOST_BITS and (qubo.encodings or encoding == "binary"):
            check_ground_states(case, qubo)
            if (checked := checked + 1) == 4:
                return
    pytest.fail("too few cases were small enough")


def polynomial_case(seed, size=6, terms=7):
    rng = random.Random(seed)
    monomials = {tuple(sorted(rng.sample(range(size), rng.randint(3, 5)))) for _ in range(terms)}
    higher = [(Fraction(rng.choice([-9, -4, -1, 2, 3, 70]), 10), m) for m in sorted(monomials)]
    costs = [rng.randint(-2, 2) for _ in range(size)]
    return KindCase(Case([(0, 1)] * size, [], costs, maximise=seed % 2), higher=higher)


@pytest.mark.parametrize("seed", range(12))
def test_no_wrong_product_lowers_any_point_s_energy(seed):
    case = polynomial_case(seed)
    qubo, sign = quboard.formulate(model_of(case)), -1 if case.linear.maximise else 1
    assert least_energies(qubo) == pytest.approx({x: sign * case.value(x) for x in case.points()})


def test_each_product_has_a_weight_of_its_own_which_audit_finds_tight():
    text = b"min: -90 x1 x2 x3 -10 x1 x2 x4 +4 x5 x6 x7 +200 x1 +200 x2 -300 x3 -300 x4;"
    model = parse_model(text, "file")
    qubo = quboard.formulate(model)
    assert qubo.weights == {"all": 52, "product[x5*x6]": 4}
    assert qubo.describe()["auxiliary_bits"] == 2
    assert quboard.audit(model).verdict == "safe"
    model = parse_model(b"min: +8 x1 x2 x3 -20 x1 -20 x2 -20 x3;", "file")
    assert quboard.formulate(model).weights == {"all": 8}
    found = quboard.audit(model, weights={"product": 4})
    assert (found.verdict, found.smallest_safe_weight) == ("unsafe", 4)
    assert found.counterexample.broken == ["product[x1*x2]"]


ANY = [(1, (k,)) for k in range(6)]


@pytest.mark.parametrize(
    ("terms", "lower", "upper", "squared", "bits"),
    [
        (ANY, 3, 3, True, 0),
        (ANY, None, 0, False, 0),
        (ANY, 7, None, True, 0),
        (ANY, 0, 6, False, 0),
        (ANY[:2], 1, None, False, 0),
        (ANY[:3], 1, None, False, 1),
        (ANY[:4], 1, None, False, 1),
        (ANY, 1, None, True, 2),
        (ANY, None, 3, True, 2),
        (ANY, 3, None, False, 3),
        (ANY, 2, 2, False, 3),
        (ANY, Fraction(5, 2), 3, False, 6),
        ([(2, (0, 1)), (3, (2, 3)), (-1, (4,))], 2, 2, True, 2),
    ],
)
def test_a_soft_constraint_costs_its_price_and_few_bits(terms, lower, upper, squared, bits):
    linear = Case([(0, 1)] * 6, [], [0] * 6)
    case = KindCase(linear, soft=[(terms, lower, upper, Fraction(3, 10), squared)])
    qubo = quboard.formulate(model_of(case))
    assert qubo.size == 6 + bits
    assert least_energies(qubo) == pytest.approx({x: case.value(x) for x in case.points()})


def test_a_linear_price_that_floats_would_lose_is_refused():
    terms = [(10**9 + k, (k,)) for k in range(4)]
    case = KindCase(Case([(0, 1)] * 4, [], [0] * 4), soft=[(terms, None, 2 * 10**9, 1, False)])
    with pytest.raises(TooLarge, match="soft constraint wish0"):
        quboard.formulate(model_of(case))


def test_products_that_are_forbidden_cost_no_bit():
    case = KindCase(Case([(0, 1)] * 3, [], [-2, -3, -2]))
    case.polynomials = [([(1, (0, 1)), (2, (1, 2))], 0, 0)]
    qubo = quboard.formulate(model_of(case))
    assert qubo.size == 3
    check_ground_states(case, qubo)


def test_a_quadratic_constraint_in_full_precision_is_rounded_inward():
    rng = random.Random(1)
    terms = [(Fraction(rng.random()), pair) for pair in itertools.combinations(range(4), 2)]
    case = KindCase(Case([(0, 1)] * 4, [], [-1, -2, -3, -4]), [(terms, None, Fraction(3, 2))])
    found = quboard.audit(model := model_of(case))
    assert quboard.formulate(model).restricted == "rounded"
    assert (found.verdict, found.optimum_energy) == ("safe", case.optimum())


def test_a_continuous_variable_in_a_product_is_no_slack():
    linear = Case([(0, 1), (0, Fraction(3, 2))], [([1, 1], None, 9)], [-1, 0], continuous=1)
    case = KindCase(linear, [([(1, (0, 1))], 1, None)])
    least = least_energies(quboard.formulate(model_of(case), step=0.5))
    assert {x for x, energy in least.items() if energy == -1} == {(1, 1), (1, 1.5)}


@pytest.mark.parametrize("degrees", [(3,), (3, 4), (4, 5)])
def test_no_more_auxiliary_bits_than_dimod_takes(degrees):
    rng = random.Random(0)
    monomials = {tuple(sorted(rng.sample(range(20), rng.choice(degrees)))) for _ in range(150)}
    case = KindCase(Case([(0, 1)] * 20, [], [0] * 20), higher=[(1, m) for m in sorted(monomials)])
    theirs = dimod.make_quadratic(dict.fromkeys(monomials, 1), 1, dimod.BINARY)
    assert quboard.formulate(model_of(case)).size <= theirs.num_variables


def test_a_read_counts_by_its_point_whatever_its_auxiliary_bits(tmp_path):
    model = parse_model(b"min: +8 x1 x2 x3 -3 x1 -2 x2 -1 x3;\n+1 x1 +1 x3 >= 1;", "file")
    labels = quboard.formulate(model).labels()
    assert labels == ["x1", "x2", "x3", "product[1]"]
    reads = [dict(zip(labels, x, strict=True)) for x in [(1, 1, 1, 0), (1, 1, 0, 0), (0, 1, 0, 1)]]
    found = quboard.sample_from(model, reads, save=tmp_path / "reads.json")
    for each in (found, *quboard.load_samples(tmp_path / "reads.json").runs):
        assert (each.valid, each.optimal, each.best.objective) == (2, 1, -5)
        assert each.best.solution == {"x1": 1, "x2": 1, "x3": 0}
        assert each.broken == {"c": 1, "product": 1}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_through_the_commands(kind):
    cases = [case for seed in range(6) if (case := kind_case(kind, seed)).solutions()]
    case = min(cases, key=lambda case: quboard.formulate(model_of(case)).auxiliary_bits or 99)
    model, optimum = model_of(case), case.optimum()
    found = quboard.audit(model)
    assert found.verdict == "safe"
    assert found.optimum_energy == pytest.approx(model.objective.sign * optimum)
    assert quboard.sample(model, "ocean-sa", reads=300).best.exact_objective == optimum
    checks = quboard.compare(model, ["highs", "ocean-sa", "anneal"]).checks
    assert {"QUBO energy", "Ising energy"} <= {check.name for check in checks}
    assert all(check.ok for check in checks)


def test_audit_completes_the_optimum_of_a_qubo_too_large_to_enumerate():
    clauses = "".join(f"{k} {k} -{k + 1} {k + 2} 0\n1 -{k} 0\n" for k in range(1, 20))
    model = parse_model(f"h 1 2 0\n{clauses}".encode(), "file")
    found = quboard.audit(model, weights={"all": 0.25}, time_limit=20)
    assert (found.method, found.verdict) == ("milp", "unsafe")
    assert found.optimum_energy == quboard.solve(model, "highs").objective
