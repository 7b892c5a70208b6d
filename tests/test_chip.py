"""Saved embeddings, spin reversals, schedules and broken chains, on both kinds of chip."""

import base64
import json

import dimod
import networkx as nx
import numpy as np
import pytest
import quboard
from dwave.samplers import SimulatedAnnealingSampler
from dwave.system import FixedEmbeddingComposite
from kind_cases import kind_case, model_of
from leap_server import leap  # noqa: F401
from quboard import InputError, NoVerdict, Queens
from quboard.engines.dwave import simulated
from quboard.engines.dwave.embedding import ideal_chip
from quboard.runtime.events import Note, listening
from support import DATA, knapsack, run, run_json

PUZZLE, SOLUTION = Queens(4), [2, 4, 1, 3]
SAVED = DATA / "embedding-v1-queens-4.json"
PAUSE = [[0, 0], [8, 0.4], [28, 0.4], [40, 1]]
SHALLOW = [[0, 1], [1, 0.95], [2, 1]]


@pytest.fixture
def server(request):
    return request.getfixturevalue("leap")


def rehearsal(reads=60, **options):
    return quboard.sample(PUZZLE, "dwave-sim", reads=reads, **{"embedding": SAVED, **options})


def test_an_embedding_is_saved_drawn_and_used_again(tmp_path):
    path, picture = tmp_path / "e.json", tmp_path / "e.png"
    flags = ("--topology", "zephyr", "--tries", 2, "-o", path, "--plot", picture)
    fewest = min(each["qubits"] for each in run_json("embed", "queens", 4, *flags)["runs"])
    assert sum(map(len, quboard.load_embedding(path).values())) == fewest
    assert picture.read_bytes().startswith(b"\x89PNG")
    info = run_json("solve", "queens", 4, "--solver", "dwave-sim", "--embedding", path)["info"]
    assert (info["qubits"], info["chip"], info["simulated"]) == (fewest, "ideal zephyr 12", True)


def test_embeds_result_is_an_option_and_has_a_picture():
    found = quboard.embed(
        quboard.MaxCut(nx.complete_graph(["$a^$", "_b", "c", "d", "e"])), "chimera"
    )
    used = quboard.solve(found.problem, "dwave-sim", embedding=found, dry_run=True).info
    assert (used["qubits"], used["chip"]) == (found.qubits, "ideal chimera 16")
    (axes,) = quboard.plot(found).axes
    assert [len(line.get_xdata()) for line in axes.lines[1:]] == [
        len(chain) for chain in found.embedding.values()
    ]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == list(found.embedding)


def test_an_embedding_that_does_not_fit_is_refused_by_name(tmp_path):
    good = quboard.load_embedding(SAVED)
    first, second = list(good)[:2]
    for problem, options, cause in [
        (Queens(5), {}, "no chain for"),
        (PUZZLE, {"formulation": "count"}, "no coupler joins the chains of"),
        (PUZZLE, {"topology": "zephyr"}, r"for ideal pegasus 16 .* on ideal zephyr 12"),
        (PUZZLE, {"embedding": {**good, first: good[second]}}, "in the chains of both"),
        (PUZZLE, {"embedding": {**good, first: [10**6]}}, "qubit 1000000, which the chip lacks"),
        (PUZZLE, {"embedding": {**good, first: [40, 5000]}}, "no couplers hold the chain"),
        (PUZZLE, {"embedding": 7}, "Give a file that embed saved"),
    ]:
        with pytest.raises(InputError, match=cause):
            quboard.solve(problem, "dwave-sim", **{"embedding": SAVED, **options})
    record = json.loads(SAVED.read_text())
    for change, cause in [
        ({"version": 2}, "Upgrade"),
        ({"format": "quboard-samples"}, "not a quboard-embedding"),
        ({"chains": record["chains"][1:]}, "damaged.*one chain for each"),
        ({"chains": [[1.5]] * 16}, "damaged.*whole number"),
    ]:
        (tmp_path / "e.json").write_text(json.dumps(record | change))
        with pytest.raises(InputError, match=cause):
            quboard.load_embedding(tmp_path / "e.json")


def test_an_embedding_serves_with_pins_and_other_weights():
    pinned = quboard.solve(
        Queens(4, pins=[(1, 2)]), "dwave-sim", embedding=SAVED, weights={"all": 3}
    )
    assert pinned.checked and pinned.info["qubits"] < rehearsal(1).run.info["qubits"]


def test_a_real_chips_embedding_lasts_while_its_qubits_do(server, tmp_path):
    path, notes = tmp_path / "e.json", []
    used = sorted(
        set().union(*quboard.embed(PUZZLE, chip="test_chip", save=path).embedding.values())
    )
    server.lose_qubits([next(q for q in server.chip["properties"]["qubits"] if q not in used)])
    with listening(notes.append, Note):
        quboard.sample(PUZZLE, "dwave-qpu", reads=2, embedding=path)
    assert server.active == used and "has all that it uses" in notes[0].text
    server.lose_qubits(used[:1])
    with pytest.raises(InputError, match=f"qubit {used[0]}, which the chip lacks"):
        quboard.sample(PUZZLE, "dwave-qpu", embedding=path)
    with pytest.raises(InputError, match="ideal pegasus 16"):
        quboard.sample(PUZZLE, "dwave-qpu", embedding=SAVED)
    assert len(server.submitted) == 1


@pytest.mark.parametrize("numbered", [False, True])
def test_oceans_fixed_embedding_composite(numbered):
    chains = quboard.load_embedding(SAVED)
    graph = ideal_chip("pegasus").graph.subgraph(set().union(*chains.values()))
    chip = dimod.StructureComposite(SimulatedAnnealingSampler(), list(graph), list(graph.edges))
    sampler = FixedEmbeddingComposite(
        chip, dict(enumerate(chains.values())) if numbered else chains
    )
    result = quboard.sample(PUZZLE, sampler, reads=60, chain_strength=2)
    assert result.valid > 0 and result.chain_break_fraction is not None
    with pytest.raises(InputError, match="structure lacks"):
        quboard.solve(Queens(5), sampler)


def sent(problem, key):
    values = np.frombuffer(base64.b64decode(problem["data"][key]))
    return values[~np.isnan(values)]


def test_each_spin_reversal_is_a_job_of_its_own(server):
    options = {"reads": 32, "spin_reversals": 3, "anneal_schedule": PAUSE}
    assert quboard.sample(PUZZLE, "dwave-qpu", dry_run=True, **options).run.info["jobs"] == 3
    result = quboard.sample(PUZZLE, "dwave-qpu", **options)
    assert [job["params"]["num_reads"] for job in server.submitted] == [11, 11, 10]
    assert all(job["params"]["anneal_schedule"] == PAUSE for job in server.submitted)
    for key in ("lin", "quad"):
        one, other, _ = (sent(job, key) for job in server.submitted)
        assert (one != other).any() and (abs(one) == abs(other)).all()
    for batch in result.run.batches:
        whole = batch.chain_breaks == 0
        assert batch.chip_energies[whole] == pytest.approx(
            result.run.qubo.energies(batch.states[whole])
        )
        assert batch.chip_energies.min() < result.ground_energy + 4


def test_more_jobs_than_are_allowed_are_refused_before_any_is_sent(server):
    options = {"reads": 6, "spin_reversals": 3}
    for command in (quboard.sample, quboard.solve):
        with pytest.raises(InputError, match="would send 3 paid jobs"):
            command(PUZZLE, "dwave-qpu", paid_jobs=2, **options)
    with pytest.raises(InputError, match="would send 6 paid jobs"):
        quboard.sample_each(PUZZLE, ["lines", "count"], "dwave-qpu", paid_jobs=5, **options)
    assert not server.submitted
    assert quboard.sample(PUZZLE, "dwave-qpu", paid_jobs=3, **options).reads == 6


@pytest.mark.parametrize("solver", ["dwave-qpu", "dwave-sim"])
def test_a_shallow_reverse_anneal_keeps_its_start_in_every_gauge(server, solver):
    options = {"reads": 4, "spin_reversals": 2, "anneal_schedule": SHALLOW}
    result = quboard.sample(PUZZLE, solver, start=SOLUTION, **options)
    assert (result.valid, result.distinct, list(result.best.solution)) == (4, 1, SOLUTION)
    assert [job["params"]["reinitialize_state"] for job in server.submitted] == [True] * (
        2 * (solver == "dwave-qpu")
    )


def test_a_start_has_its_slack_and_product_bits_and_may_be_invalid():
    def energy(problem, start):
        options = {"anneal_schedule": SHALLOW, "start": start, "dry_run": True}
        return quboard.sample(problem, "dwave-sim", **options).run.info["start_energy"]

    for problem in (knapsack(), model_of(kind_case("higher", 1, binary=True))):
        best = quboard.solve(problem, "highs")
        assert energy(problem, best) == pytest.approx(best.problem.sign * best.objective)
    assert energy(PUZZLE, [1, 2, 3, 4]) > energy(PUZZLE, SOLUTION)
    for problem, start in [
        (PUZZLE, [0, 1, 2, 3]),
        (Queens(4, pins=[(1, 3)]), SOLUTION),
        (knapsack(), {}),
    ]:
        with pytest.raises(InputError, match="no state of the QUBO"):
            energy(problem, start)


def test_reverse_annealing_from_a_file(server, tmp_path):
    (tmp_path / "board").write_text(".Q..\n...Q\nQ...\n..Q.\n")
    flags = ("--solver", "dwave-qpu", "--reads", 3, "--start", tmp_path / "board")
    flags += ("--option", f"anneal_schedule={SHALLOW}", "--option", "reinitialize_state=false")
    assert run("sample", "queens", 4, *flags).returncode == 0
    assert server.submitted[0]["params"]["reinitialize_state"] is False
    found = quboard.solve(PUZZLE, "dwave-qpu", start=tmp_path / "board", anneal_schedule=SHALLOW)
    assert list(found.solution) == SOLUTION and "initial_state" in server.submitted[1]["params"]


@pytest.mark.parametrize("solver", ["dwave-qpu", "dwave-sim"])
def test_a_request_that_the_service_would_refuse_is_not_sent(server, solver):
    steps = [[k, k / 12] for k in range(13)]
    for schedule, cause in [
        ([], "must go from"),
        ([[1, 0], [20, 1]], "must go from"),
        ([[0, 0], [20, 0.9]], "must go from"),
        ([[0, 0], [5, 0.5], [5.001, 0.5], [20, 1]], "must rise"),
        ([[0, 0], [float("nan"), 1]], "must rise"),
        ([[0, 0], [5, 1.5], [20, 1]], "s = 1.5"),
        ([[0, 0], [5, 0.5], [9, 0.4], [20, 1]], "falls at 9"),
        ([[0, 0], [30, 0.7], [30.04, 0.8], [40, 1]], "too steep before 30.04"),
        ([[0, 0], [2001, 1]], "up to 2000"),
        (steps, "13 points"),
        (SHALLOW, "needs both"),
    ]:
        with pytest.raises(InputError, match=cause):
            quboard.solve(PUZZLE, solver, anneal_schedule=schedule)
    with pytest.raises(InputError, match="needs both"):
        quboard.sample(PUZZLE, solver, start=SOLUTION)
    with pytest.raises(InputError, match="annealing_time"):
        quboard.solve(PUZZLE, solver, anneal_schedule=PAUSE, annealing_time=20)
    assert not server.submitted
    longest_reverse = [[0, 1], *steps[1:]]
    assert quboard.sample(
        PUZZLE, solver, reads=1, anneal_schedule=longest_reverse, start=SOLUTION
    ).reads


def test_the_methods_for_broken_chains(tmp_path):
    vote, weighted, lowest, whole = (
        rehearsal(
            chain_strength=0.9, sweeps=5, chain_break_method=method, save=tmp_path / method
        ).run
        for method in ("majority_vote", "weighted_random", "minimize_energy", "discard")
    )
    broken = vote.chain_breaks > 0
    assert 0 < broken.sum() < 60
    for other in (weighted, lowest):
        differs = (other.states != vote.states).any(axis=1)
        assert differs.any() and not differs[~broken].any()
    assert vote.qubo.energies(lowest.states).mean() < vote.qubo.energies(vote.states).mean()
    (stored,) = quboard.load_samples(tmp_path / "discard").runs
    assert np.array_equal(stored.run.states, vote.states[~broken])
    assert np.array_equal(stored.run.chip_energies, vote.chip_energies[~broken])
    assert whole.info["discarded_reads"] == broken.sum() and "simulation" in str(stored)
    with pytest.raises(NoVerdict, match="Every read had a broken chain"):
        quboard.solve(PUZZLE, "dwave-sim", chain_strength=0.01, chain_break_method="discard")


def test_the_simulation_scales_as_the_service_does():
    def divisor(fields, couplers):
        return simulated._divisor(dimod.BQM(fields, couplers, 0, "SPIN"))

    # The first is the example in D-Wave's documentation of auto_scale.
    assert divisor({"a": -7.2, "b": 2.3}, {("a", "b"): 1.5}) == 1.8
    assert (divisor({}, {(0, 1): -3}), divisor({}, {(0, 1): 3}), divisor({0: 0}, {})) == (1.5, 3, 1)
    assert divisor({}, {(0, k): -2 for k in range(1, 19)}) == 2
    small, large = (rehearsal(weights={"all": w}, noise=0.03).run for w in (1, 1024))
    assert (small.states == large.states).all()
    assert small.info["scale"] == 1024 * large.info["scale"]


def test_noise_and_a_pause_change_the_reads():
    def mean(**options):
        reads = rehearsal(200, chain_strength=1.2, sweeps=100, **options).run
        return reads.qubo.energies(reads.states).mean()

    hot_pause = [[0, 0], [199, 0], [200, 1]]
    plain = mean()
    assert mean(noise=0.5) > plain + 1 and mean(anneal_schedule=hot_pause) > plain + 1


@pytest.mark.parametrize("dynamics", ["path-integral", "rotor"])
def test_other_dynamics_are_seeded_and_called_a_simulation(dynamics):
    options = {"reads": 24, "sweeps": 150, "chain_strength": 1.2, "spin_reversals": 2}
    first, again = (rehearsal(dynamics=dynamics, **options) for _ in range(2))
    assert first.valid > 0 and (first.run.states == again.run.states).all()
    assert (first.run.states != rehearsal(**options).run.states).any()
    assert "simulation" in str(first) and dynamics in str(first)


def test_weaker_chains_give_valid_boards_of_six():
    # With each field in equal shares, no strength gives 1%.
    assert (
        quboard.sample(Queens(6), "dwave-sim", reads=300, chain_strength=1.4, time_limit=3).valid
        > 8
    )


def test_each_answer_along_the_way_is_called_a_simulation():
    seen = []
    graph, stop = nx.cycle_graph(3), lambda result: not seen.append(result)
    last = quboard.solve(graph, "dwave-sim", topology="chimera", time_limit=2, on_solution=stop)
    assert seen and all("simulation" in str(result) for result in (*seen, last))
