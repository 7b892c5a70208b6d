"""Each kind of constraint through each command, held against the oracle in ``kind_cases``."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
import quboard
from enumeration import Case
from kind_cases import KINDS, KindCase, kind_case, model_of
from quboard.engines import registry
from quboard.studies.bench.identity import digest
from quboard.studies.bench.instances import instances_of
from quboard.studies.model_check import _admitted, _same_model
from support import run_json


def telling_case(kind):
    """The first small case whose optimum would be another without its other constraints."""
    cases = (kind_case(kind, seed, binary=True) for seed in range(100))
    return next(c for c in cases if c.optimum() not in (None, KindCase(c.linear).optimum()))


@pytest.fixture(params=KINDS)
def case(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return telling_case(request.param)


def shown(result):
    """The result, once it has been printed and written as JSON, as its command would."""
    assert str(result) and json.loads(result.to_json_bytes())["schema"]
    return result


def point_of(case, solution):
    return tuple(solution[f"x{k}"] for k in range(len(case.linear.bounds)))


def energy_of(case):
    return float(case.optimum()) * (-1 if case.linear.maximise else 1)


def is_optimal(case, solution):
    point = point_of(case, solution)
    return case.admits(point) and case.value(point) == case.optimum()


def test_solve_and_verify(case):
    solved = shown(quboard.solve(model_of(case)))
    assert solved.status == "solved" and is_optimal(case, solved.solution)
    assert solved.exact_objective == case.optimum()
    best = max if case.linear.maximise else min
    naive = best(KindCase(case.linear).solutions(), key=case.linear.value)
    Path("naive.sol").write_text("".join(f"x{k} {x}\n" for k, x in enumerate(naive)))
    checked = shown(quboard.verify(model_of(case), "naive.sol"))
    assert (checked.valid, checked.objective) == (case.admits(naive), float(case.value(naive)))


def test_compare(case):
    solvers = ["highs", "pyomo-highs", "ocean-sa"]
    compared = shown(quboard.compare(model_of(case), solvers, reads=20))
    assert compared.agree and not compared.failures
    assert is_optimal(case, compared.results[1].solution)


def test_bench(case):
    study = shown(quboard.bench(model_of(case), "highs", store="runs.db"))
    assert study.summaries[0].best == float(case.optimum())
    assert quboard.bench(model_of(case), "highs", store="runs.db").new_runs == 0
    assert quboard.bench(model_of(KindCase(case.linear)), "highs", store="runs.db").new_runs == 1
    [sheet] = csv.DictReader(study.to_qoblib().splitlines())
    rows = [row[0] for row in (*case.polynomials, *case.indicators, *case.soft, *case.linear.rows)]
    nonzeros = sum(map(len, [*rows, case.higher, case.linear.costs]))
    assert int(sheet["# Non-Zero Coefficients"]) == nonzeros


def test_diff_and_explain(case):
    found = shown(quboard.diff(model_of(case), model_of(KindCase(case.linear))))
    witness = point_of(case, found.witness)
    assert case.linear.admits(witness)
    assert not case.admits(witness) or case.value(witness) != case.linear.value(witness)
    assert shown(quboard.explain(model_of(case))).status == "feasible"


@pytest.mark.parametrize("path", ["case.lp", "case.mps", "case.mof.json"])
def test_export(case, path):
    quboard.export(model_of(case), path, path.split(".")[1])
    solved = quboard.solve(quboard.read("model", path), "highs")
    assert solved.exact_objective == case.optimum() and is_optimal(case, solved.solution)


def test_sample_saved_and_loaded(case):
    drawn = shown(quboard.sample(model_of(case), "ocean-sa", reads=200, save="reads.json"))
    [loaded] = shown(quboard.load_samples("reads.json")).runs
    assert is_optimal(case, drawn.best.solution) and is_optimal(case, loaded.best.solution)
    assert (loaded.valid, loaded.energies) == (drawn.valid, drawn.energies)


def test_audit(case):
    found = shown(quboard.audit(model_of(case)))
    assert (found.verdict, found.optimum_energy) == ("safe", pytest.approx(energy_of(case)))


def test_tune(case):
    # A row that needs a penalty, so that there is a weight to tune.
    size = len(case.linear.bounds)
    case.linear = replace(case.linear, rows=[*case.linear.rows, ([1] * size, 1, None)])
    found = shown(quboard.tune(model_of(case), trials=2, reads=20, sweeps=50))
    assert found.target == float(case.optimum()) and found.tuned.hits


def test_the_command_line_on_files_that_keep_their_kinds(tmp_path):
    case, big_m, fixed = (tmp_path / name for name in ("case.lp", "big-m.lp", "fixed.lp"))
    text = "Maximize\n x\nSubject To\n{}\nBounds\n x <= 40\nBinaries\n on\nEnd\n"
    case.write_text(text.format(" idle: on = 0 -> x <= 0"))
    big_m.write_text(text.format(" idle: x - 40 on <= 0"))
    fixed.write_text(text.format(" idle: on = 0 -> x <= 0\n off: on = 0\n need: x >= 2"))
    assert run_json("diff", case, big_m)["verdict"] == "equivalent"
    found = run_json("explain", "model", fixed, code=1)
    assert found["lines"] == ["off: on = 0", "need: x >= 2", "idle: on = 0 -> x <= 0"]


def test_compare_says_why_a_solver_cannot_take_a_model(monkeypatch):
    chosen = [registry.find(name) for name in ("highs", "ocean-sa")]
    monkeypatch.setattr(registry, "registered", lambda: chosen)
    linear = Case([(0, 1), (0, None)], [], [1, 1], continuous=1)
    found = quboard.compare(model_of(KindCase(linear, indicators=[([(1, (1,))], None, 5, 0, 0)])))
    reasons = {each.solver: each.why for each in found.skipped}
    assert not found.results and "when0" in reasons["highs"] and "x1" in reasons["ocean-sa"]


def test_the_model_check_sees_every_kind():
    case = telling_case("sos1")
    full, linear = model_of(case), model_of(KindCase(case.linear))
    check = _same_model({"one": full, "other": linear})
    assert not check.ok and check.detail.startswith("only one has set0: SOS1(")
    assert _admitted(quboard.solve(linear, "highs"), "one", full).detail.startswith("breaks set")


def test_names_are_in_a_key_and_a_linear_model_keeps_its_own():
    model = model_of(telling_case("sos1"))
    group = model.others[0]
    family = replace(group.family, members=[f"{name}!" for name in group.family.names()])
    variants = replace(model, others=(replace(group, family=family),)), replace(model, others=())
    own, renamed, linear = (each.names_digest for each in instances_of([model, *variants]))
    assert own != renamed and linear == digest([model.variables.names(), model.row_names()])
