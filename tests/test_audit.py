"""audit, against brute force."""

import math

import numpy as np
import pytest
import quboard
from quboard import Magic, Queens
from quboard.model import FREE
from quboard.problems.own import Constraint, OwnModel
from support import all_states, brute_force, knapsack, need, random_model, run_json


def ground_states_are_feasible(model, weights):
    qubo = quboard.formulate(model, weights=weights)
    states = qubo.penalties.with_slack(all_states(len(qubo.penalties.free)))
    energies = qubo.energies(states)
    ground = qubo.penalties.points(states[energies <= energies.min() + 1e-9])
    return not any(model.violations(model.decode(point)) for point in ground)


@pytest.mark.parametrize("seed", range(60))
def test_random_models(seed):
    model, rng = random_model(seed), np.random.default_rng(seed)
    weights = {"all": rng.choice([0.25, 0.5, 1, 2, 4]), **({"r0": 1.5} if seed % 3 == 0 else {})}
    found = quboard.audit(model, weights=weights)
    assert found.verdict == ("safe" if ground_states_are_feasible(model, weights) else "unsafe")
    if brute_force(model) is None:
        assert "no solution" in found.detail
        return
    smallest = found.smallest_safe_weight
    assert ground_states_are_feasible(model, {"all": smallest + 1e-6})
    if smallest:
        assert not ground_states_are_feasible(model, {"all": smallest})
        assert quboard.audit(model, weights={"all": smallest}).verdict == "unsafe"
    if example := found.counterexample:
        point = {name: int(name in example.ones) for name in model.domains}
        assert [violation.split()[0] for violation in model.violations(point)] == example.broken
        assert example.energy <= found.optimum_energy


@pytest.mark.parametrize("solver", ["highs", "pyomo-cbc", "jump-highs"])
def test_ten_times_the_largest_cost_is_not_enough(solver):
    need(solver)
    names = [f"x{k}" for k in range(12)]
    rows = [
        Constraint("on", {"x0": 1}, 1, 1),
        *(Constraint(f"same{x}", {x: 1, "x0": -1}, 0, 0) for x in names[1:]),
    ]
    model = OwnModel("chain", dict.fromkeys(names, FREE), rows, dict.fromkeys(names, 1))
    found = quboard.audit(model, solver, weights={"all": 10})
    assert (found.verdict, found.smallest_safe_weight) == ("unsafe", 12)
    assert (found.counterexample.ones, found.counterexample.broken) == ([], ["on"])


def test_the_puzzles():
    weak = ["--formulation", "reward", "--weight", "rowcol=0.4", "--weight", "diagonal=0.4"]
    found = run_json("audit", "queens", 4, *weak, code=1)
    assert (found["verdict"], found["smallest_safe_weight"]) == ("unsafe", 0.5)
    assert found["counterexample"]["energy"] <= -3
    for name in ("lines", "count", "reward", "spin"):
        assert quboard.audit(Queens(6), formulation=name).verdict == "safe"
    assert quboard.audit(Magic(3)).verdict == "safe"


def test_out_of_time_is_unknown(fake):
    assert quboard.audit(knapsack(), fake("shrugs"), weights={"all": 1}).verdict == "unknown"


def test_tight_weights_are_just_above_the_smallest():
    smallest, tight = (
        quboard.audit(knapsack()).smallest_safe_weight,
        quboard.tight_weights(knapsack()),
    )
    assert smallest < tight["all"] < 1.03 * smallest and math.isfinite(smallest)
    assert quboard.sample(knapsack(), tight=True, reads=5).run.qubo.weights == tight
