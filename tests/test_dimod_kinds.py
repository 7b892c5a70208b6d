"""dimod's quadratic and soft constraints and polynomials, and SymPy's, against their own values."""

import itertools
import random
from fractions import Fraction

import dimod
import numpy as np
import pytest
import quboard
import sympy
from cqm_cases import bins, mixed_cqm, roster
from kind_cases import kind_case, model_of
from quboard.problems.registry import as_problem
from quboard.report.lines import file_lines
from quboard.transforms.spins import spins_as_binaries


@pytest.mark.parametrize("seed", range(12))
def test_a_cqm_has_dimods_energies_at_every_point(seed, tmp_path):
    cqm = mixed_cqm(seed)
    with cqm.to_file() as saved:
        (tmp_path / "m.cqm").write_bytes(saved.read())
    problem = quboard.read("model", tmp_path / "m.cqm") if seed % 2 else as_problem(cqm)
    every, in_bits = dimod.ExactCQMSolver().sample_cqm(cqm), problem.model()
    for sample, energy, feasible in every.data(["sample", "energy", "is_feasible"]):
        checked, point = quboard.verify(problem, dict(sample)), problem.encode(sample)
        assert checked.valid == feasible == in_bits.admits(point)
        assert checked.objective == float(in_bits.value(point)) == pytest.approx(energy)
        missed = {k: v for k, v in cqm.violations(sample).items() if "wish" in k and v > 1e-9}
        assert {each.name: each.violation for each in checked.broken_soft} == pytest.approx(missed)
        price = sum(each.price for each in checked.broken_soft)
        assert price == pytest.approx(energy - cqm.objective.energy(sample))
    result = quboard.solve(problem, "highs")
    best = every.filter(lambda row: row.is_feasible).first.energy
    assert (result.status, result.objective) == ("solved", pytest.approx(best))


@pytest.mark.parametrize(("noisy", "best"), [(3e-13, -55), (1 + 2e-9, -40), (1e-6, 0)])
def test_a_binary_that_dimod_fixed_at_a_solvers_value_is_the_whole_number(noisy, best):
    cqm, (old, new) = dimod.CQM(), dimod.Binaries(["old", "new"])
    cqm.set_objective(-40 * old - 55 * new)
    cqm.add_constraint(old + new <= 1)
    cqm.fix_variable("old", noisy)
    assert quboard.solve(cqm, "highs").objective == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("number", [2e-9, 0.333330001])
def test_an_offset_is_kept_beside_numbers_that_are_as_fine(number):
    cqm = dimod.CQM()
    cqm.add_constraint(number * dimod.Binary("x") - number == 0)
    assert [quboard.verify(cqm, {"x": x}).valid for x in (0, 1)] == [False, True]


def test_a_continuous_violation_is_priced_exactly():
    cqm, x, n = dimod.CQM(), dimod.Real("x"), dimod.Integer("n")
    cqm.add_constraint(0.3 * x + n * n <= 0.1, label="most", weight=0.7)
    cqm.add_constraint(x >= 0.35 + 1e-12, label="least", weight=1e6)
    checked = quboard.verify(cqm, {"x": 0.35, "n": 3})
    assert [vars(each) for each in checked.broken_soft] == [
        {"name": "most", "violation": 9.005, "price": 6.3035}
    ]


def test_the_answer_lists_the_broken_soft_constraints():
    cqm, x = dimod.CQM(), dimod.Integer("x", upper_bound=20)
    cqm.add_constraint(x <= 1, label="hard")
    for k in range(14):
        cqm.add_constraint(x >= k, label=f"wish\x1b{k}", weight=0.1)
    cqm.add_constraint(0 * x >= 1, label="never", weight=0.05)
    result = quboard.solve(cqm, "highs")
    checked, first = (
        quboard.verify(cqm, {"x": 1}),
        {"name": "wish\x1b13", "violation": 12, "price": 1.2},
    )
    assert checked.valid and checked.broken_soft == result.broken_soft
    for answer in (result, checked):
        listed = answer.to_json()["broken_soft"]
        assert (answer.objective, len(listed), listed[0]) == (7.85, 13, first)
        assert "13 soft constraints broken, at a price of 7.85:" in str(answer)
        assert "wish\\x1b13: off by 12, price 1.2" in str(answer)
        assert "and 3 more" in str(answer) and "never" not in str(answer)
    assert "#   never: off by 1, price 0.05" in file_lines(result)
    assert quboard.solve(quboard.Queens(4)).to_json()["broken_soft"] == []


@pytest.mark.parametrize("vartype", ["BINARY", "SPIN"])
@pytest.mark.parametrize("seed", range(4))
def test_a_binary_polynomial_has_dimods_energies(vartype, seed):
    rng, labels = random.Random(seed), ["a", "b", 3, ("x", 1), "e", "f"]
    number = (lambda: rng.gauss(0, 1)) if seed % 2 else (lambda: rng.randint(-99, 99) / 10)
    terms = {tuple(rng.sample(labels, rng.randint(0, 5))): number() for _ in range(14)}
    polynomial = dimod.BinaryPolynomial(terms, vartype)
    problem, every = as_problem(polynomial), dimod.ExactPolySolver().sample_poly(polynomial)
    for sample, energy in every.data(["sample", "energy"]):
        in_bits = problem.model().value(problem.encode(sample))
        assert [problem.objective(sample), in_bits] == pytest.approx([energy] * 2, abs=1e-12)
    result = quboard.solve(polynomial, "highs")
    assert result.status == "solved"
    assert polynomial.energy(result.solution) == pytest.approx(every.first.energy)


def test_a_script_may_name_a_polynomial(tmp_path):
    (tmp_path / "m.py").write_text(
        "import dimod\ncubic = dimod.BinaryPolynomial({'abc': 2}, 'SPIN')"
    )
    problem = quboard.read("model", f"{tmp_path / 'm.py'}:cubic")
    assert problem.objective({"a": 1, "b": -1, "c": 1}) == -2


def test_a_product_of_too_many_spins_is_checked_and_refused_as_bits():
    polynomial = dimod.BinaryPolynomial({tuple(range(70)): 1.5}, "SPIN")
    assert quboard.verify(polynomial, dict.fromkeys(range(70), -1)).objective == 1.5
    with pytest.raises(quboard.TooLarge, match="products of fewer spins"):
        quboard.solve(polynomial, "highs")


def test_a_sympy_polynomial_in_spins_and_bits():
    s, t, x, y = quboard.Spin("s"), quboard.Spin("t"), quboard.Binary("x"), quboard.Binary("y")
    expression = (s + t / 3 - 2 * x) ** 3 * (y - s * t) + 0.25 * s * t * x * y + 1
    values = {}
    for point in itertools.product((-1, 1), (-1, 1), (0, 1), (0, 1)):
        values[point] = float(expression.subs(dict(zip((s, t, x, y), point, strict=True))))
        checked = quboard.verify(expression, dict(zip("stxy", point, strict=True)))
        assert checked.valid and checked.objective == pytest.approx(values[point])
    result = quboard.solve(expression, "highs")
    assert values[tuple(result.solution.values())] == min(values.values())
    for bad in (sympy.sin(s), x / (y + 1), s * sympy.I, s * sympy.Symbol("z")):
        with pytest.raises(quboard.InputError, match=r"polynomial|neither"):
            quboard.solve(bad)


@pytest.mark.parametrize("kind", ["quadratic", "polynomial", "higher", "indicator", "soft"])
@pytest.mark.parametrize("seed", range(6))
def test_every_kind_carries_over_from_spins_exactly(kind, seed):
    case = kind_case(kind, seed)
    case.linear.bounds[:3] = [(-1, 1)] * 3
    case.indicators = [(*row, 2 * when - 1) for *row, when in case.indicators]
    spins = np.arange(len(case.linear.bounds)) < 3
    in_bits = spins_as_binaries(model_of(case), spins)
    for x in (x for x in case.points() if all(x[:3])):
        point = np.where(spins, (np.array(x) + 1) // 2, x)
        assert in_bits.admits(point) == case.admits(x)
        assert in_bits.value(point) == Fraction(case.value(x))


def test_a_spin_in_an_ordered_set_is_refused():
    model = model_of(kind_case("sos1", 0))
    with pytest.raises(quboard.InputError, match="never zero"):
        spins_as_binaries(model, np.ones(len(model.variables), bool))


def test_a_roster_with_a_quadratic_rule_and_soft_cover():
    cqm = roster(staff=2, days=6)
    best = dimod.ExactCQMSolver().sample_cqm(cqm).filter(lambda row: row.is_feasible).first.energy
    result = quboard.solve(cqm)
    assert (result.status, result.objective) == ("solved", best) and result.broken_soft


def test_boxes_in_several_bins():
    """Two 2 by 2 by 1 slabs fill a bin of side 2, so a third needs another."""
    cqm = bins([(2, 2, 1)] * 3, side=2, count=2)
    result = quboard.solve(cqm)
    assert (result.status, result.objective) == ("solved", 2)
    assert cqm.check_feasible(result.solution)
