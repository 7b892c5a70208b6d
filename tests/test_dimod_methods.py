"""sample_cqm and sample_poly, against dimod's own enumeration."""

import json

import dimod
import pytest
from quboard import AnnealSampler, InputError

SAMPLER = AnnealSampler()


def mixed():
    cqm = dimod.ConstrainedQuadraticModel()
    amount, spin = dimod.Integer(7, lower_bound=-2, upper_bound=200), dimod.Spin(("s", 1))
    picks = list(dimod.Binaries([("pick", k) for k in range(3)]))
    cqm.set_objective(-1.5 * amount + 2 * spin * picks[1] + 0.1 * picks[2] + 4)
    cqm.add_discrete(sum(picks), label=("one", 0))
    cqm.add_constraint(amount + 10 * spin * picks[0] <= 150, label=3)
    cqm.add_constraint(amount <= 140, label="soft", weight=0.25)
    return cqm


def test_a_cqm_gets_the_record_that_dimod_gives():
    cqm = mixed()
    ours = SAMPLER.sample_cqm(cqm, time_limit=30, label="plan")
    theirs = dimod.ExactCQMSolver().sample_cqm(cqm).filter(lambda row: row.is_feasible)
    assert ours.first.sample == theirs.first.sample
    assert ours.first.energy == pytest.approx(theirs.first.energy)
    assert ours.first.is_feasible and ours.first.is_satisfied.tolist() == [True, True, False]
    assert ours.info["constraint_labels"] == [("one", 0), 3, "soft"]
    assert (ours.info["problem_label"], ours.info["status"]) == ("plan", "solved")
    assert '"solved"' in json.dumps(ours.to_serializable())


def test_a_run_starts_from_an_earlier_sample_set(fake):
    earlier = SAMPLER.sample_cqm(mixed(), solver="highs")
    later = SAMPLER.sample_cqm(mixed(), solver=fake("shrugs"), start=earlier)
    assert later.first.sample == earlier.first.sample and later.info["stop"] == "time_limit"


def test_reals_in_the_millions_are_feasible_to_dimod():
    cqm = dimod.ConstrainedQuadraticModel()
    made, sold, opened = dimod.Real("made"), dimod.Real("sold"), dimod.Binary("open")
    cqm.set_objective(100 * opened - sold)
    cqm.add_constraint(0.7 * made - 3 * sold == 0)
    cqm.add_constraint(made - 1e6 * opened <= 0)
    best = SAMPLER.sample_cqm(cqm, solver="highs").first
    assert best.is_feasible and best.energy == pytest.approx(100 - 0.7e6 / 3)


def test_with_no_feasible_point_the_sample_breaks_little():
    cqm = mixed()
    cqm.add_constraint_from_iterable([(7, 2)], ">=", 340, label="many")
    sampleset = SAMPLER.sample_cqm(cqm, solver="highs")
    assert sampleset.info["status"] == "infeasible" and not sampleset.first.is_feasible
    assert cqm.violations(sampleset.first.sample, skip_satisfied=True) == {3: 10, "soft": 30}


def test_an_unbounded_objective_is_refused():
    cqm = dimod.ConstrainedQuadraticModel()
    cqm.set_objective(-dimod.Real("x"))
    with pytest.raises(InputError, match="unbounded"):
        SAMPLER.sample_cqm(cqm, solver="highs")


@pytest.mark.parametrize("vartype", ["BINARY", "SPIN"])
def test_a_polynomial(vartype):
    terms = {(): 0.5, (0,): 1, (0, "b"): -2.1, (0, "b", (1, 2)): -3, ("b", (1, 2), 3, 0): 1.7}
    polynomial = dimod.BinaryPolynomial(terms, vartype)
    ours = SAMPLER.sample_poly(polynomial, num_reads=3)
    theirs = dimod.ExactPolySolver().sample_poly(polynomial)
    assert ours.vartype is theirs.vartype and set(ours.variables) == set(theirs.variables)
    assert ours.record.energy == pytest.approx(sorted(theirs.record.energy)[:3])


def test_a_polynomial_composite_takes_the_sampler():
    sampleset = dimod.PolyScaleComposite(SAMPLER).sample_hising({"a": -1, "b": -1}, {"abc": 4})
    assert sampleset.first.energy == -6


def test_a_model_without_variables_has_one_empty_sample():
    cqm = dimod.ConstrainedQuadraticModel()
    cqm.objective.offset = 2
    assert SAMPLER.sample_cqm(cqm).record.energy.tolist() == [2]
    assert SAMPLER.sample_poly(dimod.BinaryPolynomial({(): 2}, "SPIN")).record.energy.tolist() == [
        2
    ]


@pytest.mark.parametrize(
    ("method", "model", "keywords", "said"),
    [
        ("sample", mixed(), {}, "Use sample_cqm"),
        ("sample", {("a", "b"): 1}, {}, "not the type dict"),
        ("sample_cqm", dimod.Binary("x"), {}, "Use sample"),
        ("sample_poly", None, {}, "takes a BinaryPolynomial"),
        ("sample_cqm", mixed(), {"time_limit": "5"}, "time_limit is '5'"),
        ("sample_cqm", mixed(), {"solver": "aneal"}, "Did you mean anneal"),
    ],
)
def test_bad_arguments_are_refused(method, model, keywords, said):
    with pytest.raises(InputError, match=said):
        getattr(SAMPLER, method)(model, **keywords)
