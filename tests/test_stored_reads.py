"""Reads open whole: those that we save now, and those that each release saved."""

import datetime
import enum
import json
import lzma
import uuid
from decimal import Decimal
from fractions import Fraction

import dimod
import numpy as np
import pytest
import quboard
from quboard.problems import registry
from support import DATA, knapsack, run_json

OF_EACH_FAMILY = {
    "queens": lambda: quboard.Queens(5, pins=[(1, 2)]),
    "magic": lambda: quboard.Magic(3, pins=[(1, 1, 2)]),
    "model": knapsack,
    "qubo": lambda: quboard.QuboProblem(np.array([[0.1, -2], [0, 3]]), maximise=True),
    "maxcut": lambda: quboard.MaxCut([("a", "b"), ("b", "c", 2.5)]),
    "qap": lambda: quboard.Qap([[0, 1], [2, 0]], [[0, 5], [3, 0]]),
}


def saved_and_loaded(problem, folder, solver="ocean-sa", **options):
    drawn = quboard.sample(problem, solver, reads=8, save=folder / "reads.json", **options)
    return drawn, quboard.load_samples(folder / "reads.json").runs[0]


@pytest.mark.parametrize("kind", registry.kinds())
def test_every_family_is_saved_and_loaded(kind, tmp_path):
    drawn, loaded = saved_and_loaded(OF_EACH_FAMILY[kind](), tmp_path)
    assert loaded.problem.kind == kind and loaded.to_json() == drawn.to_json()
    assert loaded.sampleset == drawn.sampleset
    assert loaded.run.qubo.to_bqm() == drawn.run.qubo.to_bqm()


def test_each_occurrence_of_a_sample_is_a_read(tmp_path):
    class Aggregating:
        def sample(self, bqm):
            vectors = {"num_occurrences": [1, 3], "chain_break_fraction": [0.5, 0]}
            return dimod.SampleSet.from_samples_bqm(([[0, 1], [1, 1]], [0, 1]), bqm, **vectors)

    _, loaded = saved_and_loaded({(0, 1): -1}, tmp_path, Aggregating())
    assert loaded.run.states.tolist() == [[0, 1], [1, 1], [1, 1], [1, 1]]
    assert loaded.run.chain_breaks.tolist() == [0.5, 0, 0, 0]


def test_the_command_loads_the_reads_of_a_graph(tmp_path):
    (tmp_path / "g.txt").write_text("3 2\n1 2 1\n2 3 4\n")
    flags = "--solver", "ocean-sa", "--reads", 8, "--save", "reads.json"
    drawn = run_json("sample", "maxcut", "g.txt", *flags, cwd=tmp_path)
    assert run_json("sample", "--load", "reads.json", cwd=tmp_path) == drawn


def test_labels_of_every_kind_come_back(tmp_path):
    labels = [
        *("Zoë", "7", -3, 2**70, 2.0, 0.1, float("inf"), 1j, None, True, b"\xff"),
        *((), (1, ("a", 2.5))),
        *(frozenset("ab"), Fraction(1, 3), Decimal("0.10"), uuid.UUID(int=5), datetime.time(9, 30)),
        *(datetime.date(2026, 1, 31), datetime.datetime(2026, 1, 31, 9, tzinfo=datetime.UTC)),
    ]
    _, loaded = saved_and_loaded(quboard.MaxCut([(0, label) for label in labels]), tmp_path)
    for found in (list(loaded.best.solution), loaded.run.qubo.labels()):
        assert found == [0, *labels]
        assert list(map(type, found[1:])) == list(map(type, labels))


def test_numpy_labels_come_back_equal(tmp_path):
    labels = [np.int64(4), (np.int32(1), np.str_("a")), np.float32(0.1)]
    _, loaded = saved_and_loaded({(label, label): -1 for label in labels}, tmp_path)
    assert loaded.best.solution == dict.fromkeys(labels, 1) and loaded.run.qubo.labels() == labels


@pytest.mark.parametrize("label", [object(), (1, enum.Enum("Shift", "DAY").DAY), float("nan")])
def test_a_label_that_cannot_be_stored_is_refused_before_any_read(label, tmp_path):
    class Sampler:
        def sample(self, bqm):
            (tmp_path / "sampled").touch()

    with pytest.raises(quboard.InputError, match=r"label .* cannot be stored"):
        saved_and_loaded({(label, "a"): 1}, tmp_path, Sampler())
    assert list(tmp_path.iterdir()) == []


# What release 0.2.0 saved from each layout and kind of object: the labels, and the best objective.
VERSION_2 = {
    "maxcut-gset": ([1, 2, 3], 3),
    "maxcut-edges": (["Ann", "Bob", "Zoë"], 5),
    "maxcut-numbered-edges": ([7, 10, 20, 35], 3),
    "maxcut-dimacs": ([1, 2, 3, 4], 2),
    "maxcut-adjacency": ([0, 1, 2, 3], 6),
    "maxcut-grid": ([(0, 0), (0, 1), (1, 0), (1, 1)], 4),
    "qubo-qbsolv": ([0, 1, 2, 3], -2),
    "qubo-coo": ([0, 5, 7], -3.5),
    "qubo-orlib": ([1, 2, 3], 2),
    "qubo-biqmac": ([1, 2, 3], -4),
    "qubo-qs": ([1, 2, 3], -4),
    "qubo-matrix": (["a", "b"], -3),
    "qubo-one": ([7], -1),
    "qubo-tuples": ([(0, 1), 3, 2, (1, ("a", 2)), "b"], -3),
    "qubo-frozensets": (["frozenset({1})", "frozenset({2})", "2026-01-02", "None"], -1),
    "qubo-array": ([0, 1], -3),
    "qubo-frame": ([0, 5], -3),
    "model-cqm": ([0, ("x", 1), 2.5], -5),
    "qap": (None, 24),
    "queens": (None, None),
    "magic": (None, None),
}


@pytest.mark.parametrize("name", VERSION_2)
def test_version_2_files_open_whole(name):
    path, (labels, objective) = DATA / "samples-v2" / f"{name}.json", VERSION_2[name]
    loaded = quboard.load_samples(path).runs[0]
    batches = json.loads(path.read_bytes())["runs"][0]["batches"]
    energies = [energy for batch in batches for energy in batch["energies"]]
    assert loaded.sampleset.record.energy.tolist() == pytest.approx(energies)
    assert loaded.reads == 6 and loaded.best.checked and loaded.best.objective == objective
    if labels:
        assert list(loaded.best.solution) == labels
    if loaded.problem.kind in ("qubo", "maxcut"):
        assert loaded.run.qubo.labels() == labels
        assert loaded.run.qubo.names() == list(map(str, labels))


def test_reads_outlive_a_file_that_cannot_be_written(tmp_path, monkeypatch):
    def full_disk(path, value):
        raise quboard.InputError("No space left on device.")

    monkeypatch.setattr("quboard.runs.stored.samples.write_json", full_disk)
    (tmp_path / "reads.txt").write_text("0 1\n1 1\n")
    problem, save = {("a", "b"): -1}, tmp_path / "reads.json"
    for result in (
        quboard.sample(problem, "ocean-sa", reads=8, save=save),
        quboard.sample_from(problem, tmp_path / "reads.txt", save=save),
    ):
        assert result.best.objective == -1 and "No space" in str(result.failure)


def test_stored_reads_may_be_compressed(tmp_path):
    plain, packed = DATA / "samples-v2" / "maxcut-gset.json", tmp_path / "reads.json.xz"
    packed.write_bytes(lzma.compress(plain.read_bytes()))
    assert quboard.load_samples(packed).to_json() == quboard.load_samples(plain).to_json()
