"""A new kind of constraint is its class and one transform: all else takes it, or names it."""

from dataclasses import replace

import numpy as np
import pytest
import quboard
from enumeration import Case
from exact_support import model_of
from new_kind import KIND, Parity, as_halves
from quboard.core.kinds.terms import Terms
from quboard.core.model import Family, Model
from quboard.engines import registry
from quboard.problems.model import ModelProblem
from quboard.problems.registry import problem_from_record, problem_record
from quboard.runs.run import Run
from quboard.runs.work import work
from quboard.studies.explain.search import find_conflict
from quboard.transforms import plan
from support import need

LOCAL = [s.name for s in registry.registered() if not s.paid and s.kind != "search"]


def odd_choice(odd=True):
    """Without its parity constraint the optimum is 9, and with it 5."""
    plain = model_of(Case([(0, 1)] * 3, [([1, 1, 1], None, 2)], [5, 4, 3], maximise=True))
    terms = Terms.of([[(1, (k,)) for k in range(3)]])
    parity = Parity(Family.named("parity", ["odd"]), terms, np.array([odd]))
    return ModelProblem("odd", Model(**{**vars(plain), "others": (parity,)}))


@pytest.mark.parametrize("solver", [name for name in LOCAL if not name.startswith("jump")])
def test_a_solver_refuses_it_by_name_until_it_has_a_transform(solver, monkeypatch):
    need(solver)
    run = Run.of(odd_choice(), solver)
    with pytest.raises(quboard.InputError, match=KIND):
        work(run)
    monkeypatch.setitem(plan.REWRITINGS, KIND, as_halves)
    outcome = work(run)
    assert (outcome.point.tolist(), outcome.value) == ([1, 0, 0], 5)


@pytest.mark.parametrize(
    "verb",
    [
        *(quboard.solve, quboard.sample, quboard.audit, quboard.tune, quboard.embed),
        *(quboard.formulate, quboard.to_pyomo, quboard.explain),
    ],
)
def test_a_study_refuses_it_by_name(verb):
    with pytest.raises(quboard.InputError, match=KIND):
        verb(odd_choice())


def test_diff_compares_it_as_written_and_names_what_it_cannot_settle():
    assert quboard.diff(odd_choice(), odd_choice()).verdict == "same"
    found = quboard.diff(odd_choice(), odd_choice(False))
    assert found.verdict == "different" and "it breaks odd: x0 + x1 + x2 is" in found.detail
    [parity], twice = odd_choice().written.others, odd_choice().written
    reordered = replace(twice, others=(parity.renumbered(np.array([2, 1, 0])),))
    found = quboard.diff(twice, reordered)
    assert found.verdict == "unknown" and KIND in found.detail


def test_explain_takes_it_once_it_has_a_transform(monkeypatch):
    monkeypatch.setitem(plan.REWRITINGS, KIND, as_halves)
    two = model_of(Case([(0, 1)] * 3, [([1, 0, 0], None, 1), ([1, 1, 1], 2, 2)], [0] * 3))
    problem = ModelProblem("two", replace(two, others=odd_choice().written.others))
    conflict = find_conflict(Run.of(problem, "highs"))
    assert conflict.minimal and conflict.parts.tolist() == [1, 2]


@pytest.mark.parametrize("format", ["lp", "mps", "mof", "qubo", "ising", "latex"])
def test_a_writer_refuses_it_by_name_until_it_has_a_transform(format, tmp_path, monkeypatch):
    path = tmp_path / f"odd.{'mof.json' if format == 'mof' else format}"
    with pytest.raises(quboard.InputError, match=KIND):
        quboard.export(odd_choice(), path, format)
    monkeypatch.setitem(plan.REWRITINGS, KIND, as_halves)
    quboard.export(odd_choice(), path, format)
    if format in ("lp", "mps", "mof"):
        assert quboard.solve(quboard.read("model", path), "highs").objective == 5


def test_it_is_checked_hashed_and_stored_with_no_code_of_its_own():
    stored = problem_from_record(problem_record(odd_choice()))
    assert stored.fingerprint == odd_choice().fingerprint != odd_choice(False).fingerprint
    assert quboard.verify(stored, {"x0": 1, "x1": 0, "x2": 0}).valid
    broken = quboard.verify(stored, {"x0": 1, "x1": 1, "x2": 0})
    assert broken.violations == ["odd does not hold: x0 + x1 + x2 is odd"]
