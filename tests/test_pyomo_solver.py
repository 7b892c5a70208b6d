"""SolverFactory("quboard"), in both of Pyomo's interfaces."""

import io
import math
import pickle
import subprocess
import sys

import pyomo.environ as pyo
import pyomo.kernel as pmo
import pyomo.version
import pytest
import quboard
from pyomo.contrib.solver.common import util
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.common.results import SolutionStatus, TerminationCondition
from pyomo.gdp import Disjunction
from support import large_knapsack, refusal, run

CONDITION = pyo.TerminationCondition
LENIENT = {"raise_exception_on_nonoptimal_result": False}


def workshop():
    """The best is 1 chair and 6 tables, at 287.5."""
    model = pyo.ConcreteModel()
    model.chairs = pyo.Var(domain=pyo.NonNegativeIntegers, bounds=(0, 20))
    model.tables = pyo.Var(domain=pyo.NonNegativeIntegers)
    model.wood = pyo.Constraint(expr=2 * model.chairs + 5 * model.tables <= 32)
    model.profit = pyo.Objective(expr=17 * model.chairs + 45 * model.tables + 0.5, sense="maximize")
    return model


def classic(model, **keywords):
    return pyo.SolverFactory("quboard:highs").solve(model, **keywords)


def contrib(model, **keywords):
    return SolverFactory("quboard", solver="highs").solve(model, **keywords)


both = pytest.mark.parametrize("solve", [classic, contrib])


@pytest.mark.parametrize("order", ["quboard, pyomo.environ", "pyomo.environ, quboard"])
def test_importing_quboard_is_enough(order):
    script = f"import {order}; print(pyomo.environ.SolverFactory('quboard').warm_start_capable())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def test_a_script_that_forgot_the_import_is_told(tmp_path):
    assert "import quboard" in refusal(run(tmp_path / "model.nl", "-AMPL"))


def test_the_classic_results():
    model, solver = workshop(), pyo.SolverFactory("quboard")
    results = solver.solve(model)
    pyo.assert_optimal_termination(results)
    assert (model.chairs.value, model.tables.value, solver.result.status) == (1, 6, "solved")
    assert results.problem.lower_bound == results.problem.upper_bound == 287.5
    assert pickle.loads(pickle.dumps(results)).solver.status == pyo.SolverStatus.ok
    model.solutions.store_to(results)
    assert results.solution(0).variable["tables"]["Value"] == 6


def test_the_contrib_results():
    results = contrib(model := workshop())
    pyo.assert_optimal_termination(results)
    assert (
        results.incumbent_objective == results.objective_bound == pyo.value(model.profit) == 287.5
    )
    with pytest.raises(util.NoDualsError):
        results.solution_loader.get_duals()


def test_a_model_without_an_objective():
    model = workshop()
    model.profit.deactivate()
    model.order = pyo.Constraint(expr=model.tables >= 6)
    problem = classic(model).problem
    assert (problem.lower_bound, problem.upper_bound, model.tables.value) == (0, 0, 6)


def test_values_are_loaded_only_when_asked_for():
    first, second = workshop(), workshop()
    results = classic(first, load_solutions=False), contrib(second, load_solutions=False)
    assert first.tables.value is None and second.tables.value is None
    first.solutions.load_from(results[0])
    results[1].solution_loader.load_vars([second.tables])
    assert (first.tables.value, second.tables.value, second.chairs.value) == (6, 6, None)


@pytest.mark.parametrize(
    ("verdict", "condition"),
    [("infeasible", "provenInfeasible"), ("unbounded", "unbounded")],
)
def test_without_a_solution_the_values_stay(verdict, condition):
    model = workshop()
    model.tables.value = 3
    if verdict == "infeasible":
        model.order = pyo.Constraint(expr=model.tables >= 7)
    else:
        model.wood.deactivate()
    solver = classic(model).solver
    assert (solver.status, solver.termination_condition) == (pyo.SolverStatus.warning, verdict)
    with pytest.raises(util.NoOptimalSolutionError):
        contrib(model)
    with pytest.raises(util.NoFeasibleSolutionError):
        contrib(model, **LENIENT)
    results = contrib(model, load_solutions=False, **LENIENT)
    assert results.termination_condition is TerminationCondition[condition]
    assert results.solution_status is SolutionStatus.noSolution and model.tables.value == 3


def test_a_heuristic_never_says_optimal():
    results = classic(workshop(), options={"solver": "anneal"})
    assert results.solver.termination_condition == CONDITION.feasible
    assert (results.problem.lower_bound, results.problem.upper_bound) == (287.5, math.inf)
    results = contrib(workshop(), solver="anneal", **LENIENT)
    assert results.solution_status is SolutionStatus.feasible


def test_a_target_that_is_reached_is_not_optimal(fake):
    model, options = workshop(), {"solver": fake("takes-zero", "heuristic"), "target": 1}
    model.profit.sense = pyo.minimize
    results = classic(model, options=options)
    assert results.solver.termination_condition == CONDITION.minFunctionValue
    assert (results.problem.lower_bound, results.problem.upper_bound) == (-math.inf, 0.5)
    results = contrib(model, solver_options=options, **LENIENT)
    assert results.termination_condition is TerminationCondition.objectiveLimit


def test_a_solver_that_gives_up_claims_nothing(fake):
    options = {"solver": fake("gives-up", "heuristic"), "Threads": 0}
    assert classic(workshop(), options=options).solver.termination_condition == CONDITION.noSolution
    results = contrib(workshop(), solver_options=options, load_solutions=False, **LENIENT)
    assert results.termination_condition is TerminationCondition.unknown


def test_options_of_a_call_hold_for_that_call():
    solver = pyo.SolverFactory("quboard", solver="highs")
    solver.options["TimeLimit"] = 70
    solver.solve(workshop(), timelimit=30, options_string="seed=4", keepfiles=True)
    assert (solver.result.time_limit, solver.result.seed) == (30, 4)
    solver.solve(workshop())
    assert (solver.result.time_limit, solver.result.seed) == (70, 0)
    with pytest.raises(quboard.InputError, match=r"no.such.option"):
        solver.solve(workshop(), options={"no_such_option": 1})


@both
def test_fixed_and_unused_variables_are_left_alone(solve):
    model = workshop()
    model.chairs.fix(3)
    model.spare, model.free = pyo.Var(initialize=7), pyo.Var(bounds=(2, 3))
    model.profit.expr += 0 * model.free
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    model.dual[model.wood] = 9
    solve(model)
    assert (model.chairs.value, model.spare.value, pyo.value(model.profit)) == (3, 7, 276.5)
    assert model.spare.stale and not model.tables.stale and not model.dual


@both
def test_a_block_is_solved_alone(solve):
    model = workshop()
    model.part = pyo.Block()
    model.part.few = pyo.Constraint(expr=2 * model.tables <= 19)
    model.part.most = pyo.Objective(expr=-model.tables)
    solve(model.part)
    assert (model.tables.value, model.chairs.value) == (9, None)


@both
def test_a_disjunction_needs_no_transformation(solve):
    model = workshop()
    model.either = Disjunction(expr=[[model.tables <= 2], [model.chairs >= 12]])
    solve(model)
    assert (model.chairs.value, model.tables.value) == (11, 2)
    assert [each.indicator_var.value for each in model.either.disjuncts] == [True, False]


@both
def test_a_kernel_model(solve):
    model = pmo.block()
    model.x = pmo.variable(domain=pmo.Integers, lb=0)
    model.spare = pmo.variable()
    model.least = pmo.constraint(2 * model.x >= 5)
    model.cost = pmo.objective(model.x)
    solve(model)
    assert (model.x.value, model.spare.value) == (3, None)


def test_a_proof_has_no_time_limit_unless_one_is_given():
    solver = pyo.SolverFactory("quboard:highs")
    solver.solve(workshop())
    assert solver.result.time_limit > 86_400


def test_a_gap_that_is_reached_counts_as_optimal():
    problem, best = large_knapsack()
    results = classic(quboard.to_pyomo(problem), options={"MIPGap": 0.5})
    lower, upper = results.problem.lower_bound, results.problem.upper_bound
    assert pyo.check_optimal_termination(results) and lower < upper and lower <= best <= upper
    results = contrib(quboard.to_pyomo(problem), rel_gap=0.5)
    assert pyo.check_optimal_termination(results)
    assert results.incumbent_objective < results.objective_bound


def test_a_warm_start_is_the_answer_of_a_solver_that_finds_none(fake):
    model, shrugs = workshop(), fake("shrugs")
    model.spare = pyo.Var(initialize=7)
    model.chairs.value, model.tables.value = 3, 2
    cold = classic(model, options={"solver": shrugs})
    assert cold.solver.termination_condition == CONDITION.maxTimeLimit
    assert cold.problem.lower_bound == -math.inf
    assert classic(model, options={"solver": shrugs}, warmstart=True).problem.lower_bound == 141.5
    warm = contrib(model, solver=shrugs, warmstart_discrete_vars=True, **LENIENT)
    assert warm.termination_condition is TerminationCondition.maxTimeLimit
    assert (warm.solution_status, warm.incumbent_objective) == (SolutionStatus.feasible, 141.5)


def test_on_solution_interrupts():
    seen = []
    options = {"start": {"chairs": 3, "tables": 2}, "on_solution": lambda r: not seen.append(r)}
    results = classic(model := workshop(), options=options)
    assert results.solver.termination_condition == CONDITION.userInterrupt
    assert model.tables.value == 2
    results = contrib(workshop(), solver_options=options, **LENIENT)
    assert results.termination_condition is TerminationCondition.interrupted
    assert [result.objective for result in seen] == [141.5, 141.5]


def test_a_pool_does_not_vary_unused_variables():
    model = workshop()
    model.spare = pyo.Var(domain=pyo.Binary)
    classic(model, options={"pool": 3})
    assert pyo.value(model.profit) == 287.5
    model.solutions.select(1)
    assert (len(model.solutions), pyo.value(model.profit)) == (3, 282.5)
    loader = contrib(model, solver_options={"pool": 3}).solution_loader
    assert loader.get_number_of_solutions() == 3 and pyo.value(model.profit) == 287.5
    if pyomo.version.version_info >= (6, 11):
        loader.solution(2).load_vars()
        assert pyo.value(model.profit) == 277.5


def test_tee_and_logfile(capsys, tmp_path):
    classic(workshop())
    assert capsys.readouterr() == ("", "")
    classic(workshop(), tee=True, logfile=tmp_path / "log")
    said = capsys.readouterr().out
    assert "HiGHS" in said and "287.5" in said and (tmp_path / "log").read_text() == said
    results = contrib(workshop(), tee=(stream := io.StringIO()))
    assert "287.5" in stream.getvalue() and results.solver_log == stream.getvalue()


@pytest.mark.parametrize("name", ["mip_rel_gap", "ratioGap", "MIPGap"])
def test_another_solvers_name_for_the_gap_leaves_the_bound(name):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(domain=pyo.Integers, bounds=(0, 3.5))
    model.worth = pyo.Objective(expr=model.x, sense=pyo.maximize)
    results = pyo.SolverFactory("quboard").solve(model, options={"solver": "highs", name: 0.01})
    assert pyo.check_optimal_termination(results) and results.problem.upper_bound == 3
