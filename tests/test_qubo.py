"""The formulations, against their definitions and against dimod and SymPy."""

import json
import math

import dimod
import numpy as np
import pytest
import quboard
import sympy
from hypothesis import given
from hypothesis import strategies as st
from quboard import Binary, InputError, Magic, Queens, Spin, formulate
from support import all_states, binary_model, brute_force, need, random_model

FORMULATIONS = ["count", "reward", "lines", "spin"]


def by_definition(name, board, w):
    """The Hamiltonian as the manual gives it. The board may hold numbers or symbols."""
    n = len(board)
    straight = [*board.sum(axis=0), *board.sum(axis=1)]
    slanted = [b.diagonal(k).sum() for b in (board, board[::-1]) for k in range(2 - n, n - 1)]
    rowcol = w["rowcol"] * sum((1 - r) ** 2 for r in straight)
    if name == "spin":
        return 4 * (rowcol + w["diagonal"] * sum(d * (d - 1) for d in slanted))
    last = {"count": (n - board.sum()) ** 2, "reward": -board.sum(), "lines": 0}[name]
    return rowcol + w["diagonal"] * sum((0.5 - d) ** 2 for d in slanted) + w.get("queens", 0) * last


@pytest.mark.parametrize(
    ("name", "four", "eight", "couplers"),
    [
        ("count", 5, 13, 2016),
        ("reward", -1, -0.2, 728),
        ("lines", 2.5, 6.5, 728),
        ("spin", 0, 0, 728),
    ],
)
def test_ground_states_are_the_solutions(name, four, eight, couplers):
    qubo, states = formulate(Queens(4), name), all_states(16)
    energies = qubo.energies(states)
    ground = states[np.isclose(energies, energies.min())]
    assert energies.min() == pytest.approx(four) == qubo.valid_energy
    assert sorted(Queens(4).decode(state).tolist() for state in ground) == [
        [2, 4, 1, 3],
        [3, 1, 4, 2],
    ]
    assert formulate(Queens(8), name).valid_energy == pytest.approx(eight)
    assert formulate(Queens(8), name).to_bqm().num_interactions == couplers


def test_weak_weights_have_invalid_ground_states():
    qubo = formulate(Queens(4), "reward", {"rowcol": 0.4, "diagonal": 0.4})
    energies = qubo.energies(all_states(16))
    assert np.isclose(energies, -3.2).sum() == 8 and energies.min() == pytest.approx(-3.2)
    assert not qubo.safe


@pytest.mark.parametrize(
    ("n", "minimum", "terms"),
    [
        (4, -120, 76),
        (5, -260, 160),
        (6, -484, 290),
        (8, -1264, 728),
        (16, -11744, 6320),
        (32, -101312, 52576),
    ],
)
def test_the_spin_model(n, minimum, terms):
    ising = formulate(Queens(n), "spin").to_bqm(spin=True)
    assert (-ising.offset, ising.num_interactions) == (minimum, terms)
    if n <= 6:
        assert quboard.to_bqm(quboard.queens_ising(n)) == ising


@given(st.sampled_from(FORMULATIONS), st.integers(2, 6), st.integers(0, 999), st.booleans())
def test_every_form_gives_the_same_energy(name, n, seed, pinned):
    rng, puzzle = np.random.default_rng(seed), Queens(n, [(1, 2)] * pinned, [(2, 2)])
    qubo = formulate(puzzle, name, {"rowcol": rng.uniform(0.1, 3), "diagonal": rng.uniform(0.1, 3)})
    state, labels = rng.integers(0, 2, (1, qubo.size), np.int8), qubo.names()
    board = qubo.back(state).reshape(n, n).astype(int)
    expected = pytest.approx(by_definition(name, board, qubo.weights))
    ising = qubo.to_bqm(spin=True)
    assert qubo.energies(state)[0] == expected
    assert qubo.to_bqm().energies((state, labels))[0] == expected
    assert ising.energies((2 * state - 1, labels))[0] == expected
    assert ising.change_vartype("BINARY").energies((state, labels))[0] == expected


@pytest.mark.parametrize("name", FORMULATIONS)
def test_sympy_derives_the_same_qubo(name):
    board = np.array([[Binary(f"x[{r},{c}]") for c in range(1, 5)] for r in range(1, 5)])
    qubo = formulate(Queens(4), name)
    assert quboard.to_bqm(by_definition(name, board, qubo.weights)).is_almost_equal(qubo.to_bqm())


def test_symbols_simplify_themselves():
    s, t, x = Spin("s"), Spin("t"), Binary("x")
    assert (s * s, s**3, x * x, sympy.expand((s + t) ** 2)) == (1, s, x, 2 * s * t + 2)
    assert quboard.to_bqm((s + t) ** 3 + 1) == dimod.BQM({"s": 4, "t": 4}, {}, 1, "SPIN")
    for bad, message in [
        (s * t * Spin("u"), "degree 3"),
        (s + x, "mixes"),
        (s * sympy.Symbol("a"), "neither"),
        (sympy.sin(x), "polynomial"),
        (Queens(4), "formulate"),
    ]:
        with pytest.raises(InputError, match=message):
            quboard.to_bqm(bad)


def test_the_magic_qubo_is_centred():
    qubo = formulate(Magic(3), weights={"onehot": 5, "sum": 2})
    x = np.random.default_rng(0).integers(0, 2, (3, 3, 9))
    centred = x @ (np.arange(1, 10) - 5)
    sums = np.array([*centred.sum(0), *centred.sum(1), centred.trace(), centred[::-1].trace()])
    one_hot = ((x.sum(2) - 1) ** 2).sum() + ((x.sum((0, 1)) - 1) ** 2).sum()
    assert qubo.to_bqm(named=False).energy(x.ravel()) == 5 * one_hot + 2 * (sums**2).sum()


def test_pins_remove_variables_and_soft_pins_do_not():
    puzzle = Queens(4, [(1, 2)])
    assert formulate(puzzle).size == 16 - 10
    soft = formulate(puzzle, soft_pin=-5)
    assert (soft.size, soft.valid_energy, soft.energies(all_states(16)).min()) == (16, -2.5, -2.5)


@pytest.mark.parametrize(
    "weights", [{"rowcol": 0}, {"rowcol": -1}, {"all": math.inf}, {"all": math.nan}, {"rows": 1}]
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError):
        formulate(Queens(4), weights=weights)


@pytest.mark.parametrize(("format", "vartype"), [("qubo", "BINARY"), ("ising", "SPIN")])
def test_dimod_loads_the_exports(tmp_path, format, vartype):
    quboard.export(Queens(4), tmp_path / "m.json", format, formulation="reward")
    bqm = dimod.BQM.from_serializable(json.loads((tmp_path / "m.json").read_text()))
    assert bqm.vartype.name == vartype and dimod.ExactSolver().sample(
        bqm
    ).first.energy == pytest.approx(-1)


def test_latex(tmp_path):
    quboard.export(Queens(3), tmp_path / "h.tex", "latex", formulation="spin")
    text = (tmp_path / "h.tex").read_text()
    assert r"+ \left(s_{1,1} + s_{1,2} + s_{1,3} + 1\right)^2" in text
    assert r"+ \left(s_{1,2} + s_{2,3} + 2\right)\left(s_{1,2} + s_{2,3}\right)" in text


def test_default_weights_make_every_ground_state_optimal():
    checked = 0
    for model in map(random_model, range(150)):
        qubo, best = formulate(model), brute_force(model)
        if best is None or qubo.size > 15:
            continue
        states = all_states(qubo.size)
        energies = qubo.to_bqm(named=False).energies((states, range(qubo.size)))
        assert np.allclose(energies, qubo.energies(states))
        assert energies.min() == (-best if model.maximise else best)
        for point in qubo.back(states[energies == energies.min()]):
            assert not model.violations(model.decode(point))
        free = states[: 2**qubo.penalties.bits, : qubo.penalties.bits]
        assert (
            qubo.energies(qubo.penalties.with_slack(free)) == energies.reshape(-1, len(free)).min(0)
        ).all()
        checked += 1
    assert checked > 100


@pytest.mark.parametrize(
    ("terms", "lower", "upper", "slack"),
    [
        ([1, 1, 1], -math.inf, 1, 0),
        ([1, -1], -math.inf, 0, 0),
        ([1, 1], 1, math.inf, 0),
        ([1, 1, 1], 1, math.inf, 1),
        ([300, 600, 900], -math.inf, 1000, 1),
        ([0.1, 0.2, 0.7], -math.inf, 0.8, 1),
        ([5, 7], -math.inf, 12, 0),
    ],
)
def test_slack_bits(terms, lower, upper, slack):
    named = {f"v{k}": c for k, c in enumerate(terms)}
    model = binary_model("m", dict.fromkeys(named), [("r", named, lower, upper)], {})
    assert formulate(model).size == len(terms) + slack


def test_what_float64_cannot_hold_is_refused():
    row = ("r", {"a": 10**9 + 7, "b": 10**9, "c": 3}, 10**9 + 3, 10**9 + 3)
    qubo = formulate(binary_model("m", dict.fromkeys("abc"), [row], {"a": 1}))
    with pytest.raises(quboard.TooLarge, match="float64"):
        qubo.to_bqm()


def test_too_many_couplers_are_refused_naming_anneal():
    with pytest.raises(quboard.TooLarge, match="anneal"):
        quboard.solve(Queens(300), "ocean-sa")


def test_gurobi_reaches_the_expected_minimum():
    need("gurobi-ising")
    result = quboard.solve(Queens(8), "gurobi-ising")
    assert result.checked
    assert (result.info["expected_minimum"], result.info["obtained_minimum"]) == (-1264, -1264)


@pytest.mark.parametrize("seed", range(4))
def test_gurobi_says_when_weak_weights_put_the_minimum_below_a_solution(seed):
    need("gurobi-ising")
    weak = {"formulation": "reward", "weights": {"all": 0.4}}
    result = quboard.solve(Queens(4), "gurobi-ising", seed=seed, **weak)
    assert (result.info["expected_minimum"], result.info["obtained_minimum"]) == (-8, -8.2)
    assert "ground state is no solution" in result.detail
    # Gurobi may pass a solution on its way down, and that one is kept.
    assert result.status in ("solved", "unknown")
