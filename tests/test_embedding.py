"""Embedding on ideal chips, the simulated chip, and decomposition."""

import itertools

import networkx as nx
import pytest
import quboard
from quboard import Queens
from quboard.engines.dwave import embedding
from quboard.studies.embed import clique_qubits
from support import refusal, run, run_json


def test_embed_is_seeded_and_reports_the_spread():
    found = run_json("embed", "queens", 4, "--topology", "chimera", "--tries", 3, "--seed", 2)
    counts = [each["qubits"] for each in found["runs"]]
    assert found["tries"] == 3 and found["qubits"] == pytest.approx(sum(counts) / 3)
    assert max(counts) <= found["clique_qubits"] == 80
    assert [
        each.qubits for each in quboard.embed(Queens(4), "chimera", tries=3, seed=2).tries
    ] == counts


def test_no_formulation_needs_more_than_the_published_2000q_means():
    # A clique holds every formulation, and embed never does worse than the clique.
    chip = embedding.ideal_chip("chimera")
    for n, published in ((5, 204), (6, 453), (7, 917), (8, 1557)):
        assert embedding.qubits(embedding.by_clique(nx.complete_graph(n * n), chip)) <= published


def test_thirteen_queens_fit_todays_chips():
    assert [qubits is not None for qubits in clique_qubits(13 * 13).values()] == [False, True, True]


@pytest.mark.parametrize("size", [16, 100_000])
def test_what_cannot_fit_is_refused(size):
    assert "decompose" in refusal(run("embed", "queens", size, "--topology", "zephyr"))


def test_a_damaged_or_unwritable_cache_does_no_harm(tmp_path, monkeypatch):
    graph, chip = nx.complete_graph(5), embedding.ideal_chip("chimera")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    first = embedding.cached_embedding(graph, chip, 0, 60)
    assert embedding.cached(graph, chip) == first
    for damage in ("[[0], [1], [2], [3], [4]]", "{"):
        embedding._cache_file(graph, chip).write_text(damage)
        assert embedding.cached(graph, chip) is None
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert embedding.cached_embedding(graph, chip, 0, 60) == first


def test_the_simulation_says_so_and_keeps_repair_apart():
    raw = quboard.sample(Queens(4), "dwave-sim", reads=100, chain_strength=1)
    repaired = quboard.sample(Queens(4), "dwave-sim", reads=100, chain_strength=1, repair=True)
    assert raw.repair is None and raw.chain_break_fraction > 0 and raw.energies == repaired.energies
    assert repaired.repair["valid"] > raw.valid and repaired.repair["valid_from_random"] > 0
    energies = [energy for energy, _ in raw.chip_energies]
    assert min(b - a for a, b in itertools.pairwise(energies)) > 1e-6
    solved = quboard.solve(Queens(4), "dwave-sim")
    for shown in (raw, solved, quboard.compare(Queens(4), ["highs", "dwave-sim"])):
        assert "simulation" in str(shown)
    assert raw.to_json()["info"]["simulated"] and solved.to_json()["info"]["simulated"]


def test_a_seed_gives_the_same_reads_whatever_ran_before():
    def reads(seed):
        return quboard.sample(Queens(4), "dwave-sim", reads=8, sweeps=5, seed=seed).run.states

    first = reads(1)
    quboard.embed(Queens(4), tries=4, seed=5)
    assert (reads(2) != first).any() and (reads(1) == first).all()


def test_tune_searches_the_chain_strength():
    tuned = quboard.tune(Queens(4), "dwave-sim", trials=5, reads=30, sweeps=100)
    assert "--chain-strength" in tuned.flags and "simulation" in str(tuned)


def test_decompose():
    results = [
        quboard.solve(Queens(12), "decompose", formulation="reward", seed=seed)
        for seed in range(10)
    ]
    assert sum(result.checked for result in results) >= 9
    assert quboard.solve(Queens(32), "decompose").info["parts"] > 1
    assert quboard.solve(Queens(12), "decompose", part_solver="anneal", part_size=30).checked
