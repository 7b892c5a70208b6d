"""The heuristics for Ising models, against enumeration and planted minima."""

import itertools
import threading
import time

import numpy as np
import pytest
from anneal_support import searched
from quboard.engines.anneal.spins import LANES, Ising, methods, minimise, replicas, sample
from quboard.engines.anneal.spins.merging import merge
from quboard.engines.anneal.spins.reduction import contract, eliminate
from quboard.engines.anneal.spins.replicas import Annealer
from quboard.engines.anneal.spins.tabu import tabu_walks
from quboard.errors import InputError
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WEIGHTS = {
    "signs": lambda random, shape: random.choice([-1.0, 1.0], shape),
    "whole": lambda random, shape: random.integers(-100, 101, shape).astype(float),
    "cents": lambda random, shape: random.integers(-9999, 10_000, shape) / 100,
    "near ties": lambda random, shape: random.choice([-1, 1], shape) + 1e-9 * random.random(shape),
    "huge": lambda random, shape: 1e200 * random.normal(size=shape),
    "tiny": lambda random, shape: 1e-200 * random.normal(size=shape),
    "extreme": lambda random, shape: random.choice([1e250, -1e250, 1, -1, 1e-250, -1e-320], shape),
    "wide": lambda random, shape: random.normal(size=shape) * 10.0 ** random.integers(-3, 8, shape),
}


def never():
    return False


def model(size, weights="signs", density=0.6, seed=0, fields=True):
    random = np.random.default_rng(seed)
    upper = np.triu(WEIGHTS[weights](random, (size, size)), 1)
    upper *= random.random((size, size)) < density
    own = WEIGHTS[weights](random, size) * (random.random(size) < 0.5) * fields
    return Ising(own, sparse.csr_array(upper + upper.T), 0.0)


def energies(ising, states):
    states = np.atleast_2d(states).astype(float)
    pairs = ((states @ np.triu(ising.couplers.toarray())) * states).sum(axis=1)
    return ising.offset + states @ ising.fields + pairs


def all_states(size):
    return np.array(list(itertools.product([-1, 1], repeat=size)), np.int8).reshape(2**size, size)


def lowest(ising):
    return energies(ising, all_states(ising.size)).min()


def close(value):
    return pytest.approx(value, rel=1e-13, abs=0)


def search(ising, **options):
    return searched(minimise, ising, **options)


def planted_lattice(side, seed=0):
    """A frustrated torus and its least energy: one state breaks just one edge of each square."""
    random = np.random.default_rng(seed)
    gauge = random.choice([-1.0, 1.0], side * side)
    matrix = np.zeros((side * side, side * side))
    for row, column in itertools.product(range(side), repeat=2):
        if (row + column) % 2 == 0:
            steps = [(0, 0), (0, 1), (1, 1), (1, 0)]
            ring = [(row + down) % side * side + (column + right) % side for down, right in steps]
            weights = random.permutation([1, -1, -1, -2])
            for end, other, weight in zip(ring, np.roll(ring, 1), weights, strict=True):
                matrix[end, other] = matrix[other, end] = weight * gauge[end] * gauge[other]
    return Ising(np.zeros(side * side), sparse.csr_array(matrix), 0.0), -3 * side * side / 2


def test_from_qubo_keeps_every_energy():
    random = np.random.default_rng(0)
    linear, upper = random.normal(size=6), np.triu(random.normal(size=(6, 6)), 1)
    ising = Ising.from_qubo(linear, sparse.coo_array(upper), 2.5)
    for state in all_states(6):
        bits = (state + 1) // 2
        assert ising.energy(state) == pytest.approx(2.5 + linear @ bits + bits @ upper @ bits)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e308])
def test_coefficients_that_cannot_be_summed_are_refused(value):
    with pytest.raises(InputError, match="not finite"):
        Ising(np.array([value, value]), sparse.csr_array((2, 2)), 0.0)


@pytest.mark.parametrize("weights", WEIGHTS)
def test_small_models_reach_their_minimum(weights):
    for size in range(13):
        ising = model(size, weights, density=0.3 if size % 3 == 0 else 0.8, seed=size)
        best = search(ising)
        assert best.value == close(lowest(ising))
        assert best.value == close(energies(ising, best.point)[0])


@pytest.mark.parametrize("weights", WEIGHTS)
def test_reads_of_small_models_include_the_minimum(weights):
    for size in range(13):
        ising = model(size, weights, seed=size)
        reads = sample(ising, reads=100, sweeps=100, seed=0, threads=1)
        assert reads.shape == (100, size) and reads.dtype == np.int8
        assert energies(ising, reads).min() == pytest.approx(lowest(ising), rel=1e-8, abs=0)


def test_entries_in_any_order_and_index_type_give_the_same_search():
    ising = model(40, "whole", density=0.3)
    entries = ising.couplers.tocoo()
    order = np.lexsort((-entries.col, entries.row))
    shuffled = sparse.csr_array((entries.data[order], entries.col[order], ising.couplers.indptr))
    shuffled.indices = shuffled.indices.astype(np.int64)
    shuffled.indptr = shuffled.indptr.astype(np.int64)
    assert np.array_equal(search(Ising(ising.fields, shuffled, 0.0)).point, search(ising).point)


def star(leaves, weight=1.0):
    upper = np.zeros((leaves + 1, leaves + 1))
    upper[0, 1:] = weight
    return Ising(np.zeros(leaves + 1), sparse.csr_array(upper + upper.T), 0.0)


@pytest.mark.parametrize(
    ("leaves", "weight", "dtype"),
    [
        (126, 1, "int8"),
        (127, 1, "int16"),
        (128, -1, "int16"),
        (126, 0.1, "int8"),
        (9, 1e99, "int8"),
    ],
)
def test_a_hub_does_not_overflow(leaves, weight, dtype):
    ising = star(leaves, weight)
    assert Annealer(ising).precision.dtype == dtype
    reads = sample(ising, reads=LANES, sweeps=20, seed=0, threads=1)
    assert energies(ising, reads) == close(-leaves * abs(weight))


LAYOUTS = [
    ("signs", 60, 0.2, "int8", False),
    ("whole", 60, 0.2, "int16", False),
    ("cents", 60, 0.2, "float32", False),
    ("wide", 60, 0.03, "float64", False),
    ("signs", 200, 1.0, "int16", True),
    ("cents", 200, 1.0, "float32", True),
]


@pytest.mark.parametrize(("weights", "size", "density", "dtype", "dense"), LAYOUTS)
def test_each_layout_descends_and_knows_its_energies(weights, size, density, dtype, dense):
    ising = model(size, weights, density)
    annealer = Annealer(ising)
    assert (annealer.precision.dtype, annealer.is_dense) == (dtype, dense)
    replicas = annealer.random_replicas(np.random.default_rng(0), dense_reads=4)
    assert replicas.anneal(annealer.temperatures.falling(5), 5, never) and replicas.descend(never)
    reads = replicas.states(slice(None))
    assert replicas.energies() == pytest.approx(energies(ising, reads), rel=1e-5)
    local_fields = reads @ ising.couplers.toarray() + ising.fields
    assert (reads * local_fields).max() <= 1e-3

    parents = np.arange(len(reads)) // 2
    replicas.resample(parents)
    assert np.array_equal(replicas.states(slice(None)), reads[parents])
    assert replicas.energies() == pytest.approx(energies(ising, reads[parents]), rel=1e-5)


def assert_boltzmann(ising, beta, reads):
    expected = np.exp(-beta * energies(ising, all_states(4)))
    expected *= len(reads) / expected.sum()
    seen = np.bincount((reads > 0) @ [8, 4, 2, 1], minlength=16)
    # Chi-squared with 15 degrees of freedom is below 45 in 9,999 of 10,000 cases.
    assert ((seen - expected) ** 2 / expected).sum() < 45


@pytest.mark.parametrize(("weights", "beta"), [("signs", 0.4), ("whole", 0.007), ("cents", 0.007)])
@pytest.mark.parametrize("dense", [False, True])
def test_a_fixed_temperature_gives_boltzmanns_distribution(monkeypatch, weights, beta, dense):
    if dense:
        monkeypatch.setattr(replicas, "_DENSE_DEGREE", 0)
    ising, count = model(4, weights, density=1, seed=3), 4000 if dense else 40_000
    assert Annealer(ising).is_dense == dense
    reads = sample(ising, reads=count, sweeps=40, seed=1, threads=1, betas=[beta])
    assert_boltzmann(ising, beta, reads)


def test_a_single_read_at_a_fixed_temperature_visits_states_by_boltzmanns_distribution():
    ising, beta, visited = model(4, "whole", density=1, seed=3), 0.007, []
    read = replicas.SingleReplica(Annealer(ising), np.random.default_rng(0))
    for _ in range(3000):
        read.anneal(np.array([1 / beta]), 40, never)
        visited.extend(read.states(slice(None)))
    assert_boltzmann(ising, beta, np.array(visited))


def test_lower_reads_leave_more_copies():
    parents = methods._parents(np.repeat([-5.0, 1.0, -3.0], 20), 2.0, 1.0, np.random.default_rng(0))
    low, high, middle = np.bincount(parents // 20)
    assert low > middle > high > 0


@pytest.mark.parametrize(("weights", "size", "density"), [layout[:3] for layout in LAYOUTS])
def test_a_read_depends_only_on_the_seed_and_its_number(weights, size, density):
    ising = model(size, weights, density)
    whole = sample(ising, reads=150, sweeps=5, seed=7, threads=1)
    assert np.array_equal(whole, sample(ising, reads=150, sweeps=5, seed=7, threads=3))
    for first in (LANES, 37):
        part = sample(ising, reads=70, sweeps=5, seed=7, threads=2, first_read=first)
        assert np.array_equal(part, whole[first : first + 70])
    assert not np.array_equal(whole, sample(ising, reads=150, sweeps=5, seed=8, threads=1))
    assert len(np.unique(whole, axis=0)) > 100


def test_a_single_read_anneals_and_knows_its_energy():
    ising, least = planted_lattice(6)
    annealer = Annealer(ising)
    read = replicas.SingleReplica(annealer, np.random.default_rng(0))
    assert read.anneal(annealer.temperatures.falling(5000), 5000, never) and read.descend(never)
    assert read.energies() == energies(ising, read.states(slice(None))) == least


def test_a_large_sparse_model_reaches_its_planted_state():
    size, random = 60_000, np.random.default_rng(0)
    planted = random.choice([-1.0, 1.0], size)
    ends = random.integers(size, size=4 * size)
    others = (ends + random.integers(1, size, len(ends))) % size
    half = sparse.csr_array((-planted[ends] * planted[others], (ends, others)), (size, size))
    ising = Ising(np.zeros(size), sparse.csr_array(half + half.T), 0.0)
    best = search(ising, target=-len(ends))
    assert best.value == -len(ends) and best.point @ (ising.couplers @ best.point) == -2 * len(ends)


def test_a_sweep_may_take_several_calls(monkeypatch):
    ising = model(60)
    whole = sample(ising, reads=5, sweeps=20, seed=0, threads=1)
    monkeypatch.setattr(replicas, "WORK_PER_CALL", 100)
    assert np.array_equal(whole, sample(ising, reads=5, sweeps=20, seed=0, threads=1))


@pytest.mark.parametrize(("size", "density"), [(60, 0.2), (200, 1.0)])
def test_a_frozen_schedule_keeps_initial_minima(size, density):
    ising = model(size, "whole", density)
    minima = sample(ising, reads=70, sweeps=3, seed=0, threads=1)
    again = sample(
        ising, reads=70, sweeps=9, seed=1, threads=2, betas=[np.inf], initial_states=minima
    )
    assert np.array_equal(again, minima)


def test_a_deadline_keeps_the_finished_reads(monkeypatch):
    ising = model(40)
    whole = sample(ising, reads=2000, sweeps=10, seed=0, threads=1)
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
    some = sample(ising, reads=2000, sweeps=10, seed=0, threads=1, deadline=20)
    assert LANES <= len(some) < 2000 and np.array_equal(some, whole[: len(some)])
    one = sample(ising, reads=2000, sweeps=10**8, seed=0, threads=2, deadline=0)
    assert one.shape == (1, 40) and set(one[0]) == {-1, 1}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"betas": [1, -1]}, "schedule"),
        ({"betas": []}, "schedule"),
        ({"betas": [np.nan]}, "schedule"),
        ({"initial_states": np.ones((2, 3))}, "shape"),
        ({"initial_states": np.zeros((1, 3))}, "not a spin"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        sample(model(3), reads=1, sweeps=1, seed=0, threads=1, **options)


@pytest.mark.parametrize("weights", ["signs", "cents", "wide"])
def test_elimination_keeps_energies_and_the_minimum(weights):
    sizes = set()
    for seed in range(20):
        ising = model(12, weights, density=0.25 + seed / 60, seed=seed, fields=seed % 2)
        elimination = eliminate(ising, never)
        core = elimination.model
        sizes.add(core.size)
        assert lowest(core) == close(lowest(ising))
        states = all_states(core.size)[:: 1 + 2**core.size // 10]
        expanded = np.array([elimination.back(state) for state in states])
        assert energies(core, states) == pytest.approx(energies(ising, expanded), abs=1e-6)
    assert 0 in sizes and len(sizes) > 3


def test_a_contraction_keeps_energies_and_holds_its_reads():
    ising = model(12, "cents", density=0.4)
    reads = all_states(12)[[5, 1000, 3333]]
    contraction = contract(ising, reads)
    assert contraction.model.size < 12
    states = all_states(contraction.model.size)
    expanded = np.array([contraction.back(state) for state in states])
    assert energies(contraction.model, states) == pytest.approx(energies(ising, expanded))
    assert {read.tobytes() for read in reads} <= {state.tobytes() for state in expanded}


def test_merging_beats_every_read_of_a_lattice():
    ising, least = planted_lattice(30)
    reads = sample(ising, reads=16, sweeps=10, seed=0, threads=1)
    reads = reads[np.argsort(energies(ising, reads))]
    merged = merge(ising, reads, 10**8, np.random.default_rng(0), never)
    assert energies(ising, merged)[0] == least < energies(ising, reads[0])[0]


@pytest.mark.parametrize("size", [1, 2, 7, 8, 16])
def test_tabu_search_alone_finds_the_minimum(size):
    ising = model(size, "cents", density=1)
    *_, best = tabu_walks(ising, 1_000_000, np.random.default_rng(0))
    assert energies(ising, best)[0] == close(lowest(ising))


def test_tabu_search_climbs_out_of_a_minimum_that_no_mutation_leaves():
    # Twelve spins attract one another, in a weak field against their start. The rest are pinned.
    is_free = np.arange(120) < 12
    couplers = sparse.csr_array(np.outer(is_free, is_free) * (np.eye(120) - 1))
    ising, starts = Ising(np.where(is_free, 0.1, 99), couplers, 0.0), np.ones((2, 120), np.int8)
    *_, best = tabu_walks(ising, 1_000_000, np.random.default_rng(0), starts)
    assert best.tolist() == [-1] * 120


def test_cents_decide_under_a_large_penalty():
    size, penalty = 7, 1e6
    costs = np.random.default_rng(0).integers(1, 1000, (size, size)) / 100
    rows, columns = np.divmod(np.arange(size * size), size)
    clashes = np.triu((rows[:, None] == rows) | (columns[:, None] == columns), 1)
    ising = Ising.from_qubo(
        costs.ravel() - 2 * penalty, sparse.csr_array(2 * penalty * clashes), 2 * size * penalty
    )
    cheapest = min(costs[range(size), order].sum() for order in itertools.permutations(range(size)))
    assert search(ising).value == pytest.approx(cheapest, abs=1e-4)


@pytest.mark.parametrize("threads", [1, 3])
def test_improvements_are_reported_in_order_until_the_target(threads):
    ising, least = planted_lattice(30)
    reports = []
    best = search(
        ising,
        threads=threads,
        patient=True,
        target=least,
        on_improvement=lambda state, energy: reports.append((state, energy)),
    )
    states, reported = zip(*reports, strict=True)
    assert list(reported) == list(energies(ising, states))
    assert (np.diff(reported) < 0).all() and len(reports) > 1
    assert reported[-1] == best.value == least and np.array_equal(states[-1], best.point)


def test_a_seed_decides_an_impatient_search():
    ising = model(80, density=0.1)
    first, second = (search(ising, threads=2, seed=5) for _ in range(2))
    assert np.array_equal(first.point, second.point) and first.method == second.method


def test_a_patient_search_goes_on_to_the_deadline(monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(time, "monotonic", clock.__next__)
    ising = model(10, density=1)
    assert search(ising, patient=True, deadline=300).value == lowest(ising)
    assert next(clock) >= 300


def test_a_search_without_time_returns_a_descent():
    assert search(model(60), deadline=0).method == "descent"


def test_an_error_in_the_callback_ends_the_search():
    def fail_in_a_worker(state, energy):
        if threading.current_thread() is not threading.main_thread():
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        search(model(100), patient=True, threads=2, on_improvement=fail_in_a_worker)


def test_graph_reduction_solves_a_long_chain():
    weights = np.random.default_rng(0).normal(size=99_999)
    chain = sparse.diags_array([weights, weights], offsets=[1, -1], format="csr")
    best = search(Ising(np.zeros(100_000), chain, 0.0), patient=True)
    assert best.value == pytest.approx(-np.abs(weights).sum(), rel=1e-12)
    assert best.method == "graph reduction"
