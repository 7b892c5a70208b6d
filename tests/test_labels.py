"""A user's labels and vartype come back as they were given, from every verb."""

import datetime
import json

import dimod
import numpy as np
import pytest
import quboard

LABELS = [3, 0, ("x", 1), "b", 2.5]


def bqm_in(vartype):
    linear = dict(zip(LABELS, [1, -2, 0.5, 0, 3], strict=True))
    return dimod.BQM(linear, {(3, 0): 2, (0, ("x", 1)): -1.5}, 4, vartype)


def cqm_of(first, second):
    """Its only optimum has the first variable low and the second at 1."""
    a, b, cqm = first(7), second(("b", 1)), dimod.CQM()
    cqm.set_objective(-a - 5 * b)
    cqm.add_constraint(a + b <= 1, label=("most", 1))
    return cqm


@pytest.fixture(params=["BINARY", "SPIN"])
def bqm(request):
    return bqm_in(request.param)


def test_formulate_gives_the_model_back(bqm):
    qubo = quboard.formulate(bqm)
    assert qubo.to_bqm() == bqm and qubo.to_bqm().vartype is bqm.vartype
    assert qubo.to_bqm(spin=False) == bqm.change_vartype("BINARY", inplace=False)
    assert qubo.to_bqm(spin=True) == bqm.change_vartype("SPIN", inplace=False)


def test_reads_are_those_of_the_users_model_also_when_loaded(bqm, tmp_path):
    drawn = quboard.sample(bqm, "ocean-sa", reads=20, sweeps=1, save=tmp_path / "reads.json")
    for result in (drawn, quboard.load_samples(tmp_path / "reads.json").runs[0]):
        reads = result.sampleset
        assert list(reads.variables) == list(bqm.variables) and reads.vartype is bqm.vartype
        assert bqm.energies(reads).tolist() == reads.record.energy.tolist()
        assert bqm.energy(result.best.solution) == result.best.objective


@pytest.mark.parametrize(("format", "vartype"), [("qubo", "BINARY"), ("ising", "SPIN")])
def test_an_export_keeps_the_labels_and_its_reads_are_taken_back(bqm, format, vartype, tmp_path):
    quboard.export(bqm, tmp_path / "model.json", format)
    exported = dimod.BQM.from_serializable(json.loads((tmp_path / "model.json").read_bytes()))
    assert exported == bqm.change_vartype(vartype, inplace=False)
    reads = dimod.ExactSolver().sample(exported)
    (tmp_path / "reads.json").write_text(json.dumps(reads.to_serializable()))
    for given in (tmp_path / "reads.json", reads):
        best = quboard.sample_from(bqm, given).best
        assert bqm.energy(best.solution) == best.objective == reads.first.energy


@pytest.mark.parametrize(
    ("label", "written"),
    [
        ((np.int64(0), np.str_("a")), (0, "a")),
        (datetime.date(2026, 1, 31), "2026-01-31"),
        ((1, (2, 3)), "(1, (2, 3))"),
    ],
)
def test_a_label_that_dimod_cannot_hold_comes_back_with_the_reads(label, written, tmp_path):
    problem = {(label, 5): -1}
    facts = quboard.export(problem, tmp_path / "model.json", "qubo")
    exported = dimod.BQM.from_serializable(json.loads((tmp_path / "model.json").read_bytes()))
    assert list(exported.variables) == [written, 5] and ("notes" in facts) == (written != label)
    reads = dimod.ExactSolver().sample(exported)
    (tmp_path / "reads.json").write_text(json.dumps(reads.to_serializable()))
    assert quboard.sample_from(problem, tmp_path / "reads.json").best.solution == {label: 1, 5: 1}


@pytest.mark.parametrize(
    ("first", "second", "low"),
    [(dimod.Binary, dimod.Binary, 0), (dimod.Spin, dimod.Spin, -1), (dimod.Spin, dimod.Binary, -1)],
)
def test_reads_of_a_constrained_model_have_its_labels_and_values(first, second, low, tmp_path):
    cqm, best = cqm_of(first, second), {7: low, ("b", 1): 1}
    drawn = quboard.sample(cqm, "ocean-sa", reads=20, save=tmp_path / "reads.json")
    loaded = quboard.load_samples(tmp_path / "reads.json").runs[0]
    for result in (drawn, loaded, quboard.sample_from(cqm, drawn.sampleset)):
        assert result.best.solution == best == dict(result.sampleset.first.sample)


def test_a_weight_and_an_encoding_may_be_given_by_label():
    whole, other, cqm = dimod.Integer(0, upper_bound=3), dimod.Binary(1), dimod.CQM()
    cqm.set_objective(-whole - 3 * other)
    cqm.add_constraint(whole + 2 * other <= 3, label=("most", 1))
    qubo = quboard.formulate(cqm, weights={("most", 1): 17}, encoding={0: "unary"})
    assert qubo.encodings == {"unary": 1} and qubo.row_weight.tolist() == [17]


def test_the_counterexample_of_an_audit_is_a_solution_to_verify():
    cqm = cqm_of(dimod.Spin, dimod.Spin)
    audited = quboard.audit(cqm, weights={"all": 0.1})
    assert audited.counterexample.values == {7: 1, ("b", 1): 1}
    assert audited.to_json()["counterexample"]["values"] == {"7": 1, "('b', 1)": 1}


def test_the_witness_of_a_diff_is_a_solution_to_verify():
    first, second = cqm_of(dimod.Spin, dimod.Binary), cqm_of(dimod.Spin, dimod.Binary)
    second.remove_constraint(("most", 1))
    found = quboard.diff(first, second)
    assert found.witness == {7: 1, ("b", 1): 1} and "7" in str(found)
    assert quboard.verify(second, found.witness).valid
    assert found.to_json()["witness"] == {"7": 1, "('b', 1)": 1}


def test_the_other_verbs_keep_the_labels(bqm):
    solutions = [
        quboard.solve(bqm, "highs").solution,
        quboard.compare(bqm, ["highs"]).results[0].solution,
    ]
    for solution in solutions:
        assert bqm.energy(solution) == dimod.ExactSolver().sample(bqm).first.energy
        assert quboard.verify(bqm, solution).valid
