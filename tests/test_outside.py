"""Results from elsewhere: reads of an exported QUBO, solutions in files, and any dimod sampler."""

import json

import dimod
import networkx as nx
import numpy as np
import pytest
import quboard
from dwave.samplers import SimulatedAnnealingSampler
from quboard import InputError, Queens
from quboard.runtime.events import Note, listening
from support import FAULTS, knapsack, need, refusal, run, run_json


def drawn_elsewhere(folder, problem, format, **how):
    quboard.export(problem, folder / "qubo.json", format, **how)
    bqm = dimod.BQM.from_serializable(json.loads((folder / "qubo.json").read_text()))
    sampleset = SimulatedAnnealingSampler().sample(bqm, num_reads=60, num_sweeps=8, seed=1)
    return bqm, sampleset.aggregate()


def table(rows, separator=","):
    quoted = (
        [f'"{cell}"' if separator in str(cell) else str(cell) for cell in row] for row in rows
    )
    return "\r\n".join(separator.join(row) for row in quoted)


def savings(bqm, sampleset):
    """The same reads in each form that is taken."""
    names, record = list(sampleset.variables), sampleset.record
    reads = np.repeat(record.sample, record.num_occurrences, axis=0)
    in_order = reads[:, [names.index(name) for name in bqm.variables]]
    indexed = [["", *names, "energy", "num_occurrences"]]
    indexed += [
        [k, *read.sample, read.energy, read.num_occurrences] for k, read in enumerate(record)
    ]
    return {
        "sampleset": json.dumps(sampleset.to_serializable()),
        "pandas": table(indexed),
        "retitled": table([["", *names, "Energy", "Num Occurrences"], *indexed[1:]]),
        "spreadsheet": "\ufeff" + table([names[::-1], *reads[:, ::-1]], ";"),
        "bare": table(in_order, " "),
        "strings": "\n".join("".join(str(int(v > 0)) for v in read) for read in in_order),
        "objects": json.dumps([dict(zip(names, read.tolist(), strict=True)) for read in reads]),
    }


@pytest.mark.parametrize("format", ["qubo", "ising"])
@pytest.mark.parametrize(("problem", "ground"), [(Queens(5), 3.5), (knapsack(), -23)], ids=str)
def test_reads_from_elsewhere_get_the_usual_analysis(tmp_path, problem, ground, format):
    bqm, sampleset = drawn_elsewhere(tmp_path, problem, format)
    at_ground = np.isclose(sampleset.record.energy, ground)
    for form, text in savings(bqm, sampleset).items():
        (tmp_path / "reads").write_text(text)
        result = quboard.sample_from(problem, tmp_path / "reads")
        assert result.reads == 60, form
        assert result.energies[0] == (ground, sampleset.record.num_occurrences[at_ground].sum())
        assert result.best.checked and result.tts99 is None


def test_the_command_reports_and_stores_them(tmp_path):
    _, sampleset = drawn_elsewhere(tmp_path, Queens(5), "ising", formulation="reward")
    (tmp_path / "r.json").write_text(json.dumps(sampleset.to_serializable()))
    command = "sample", "queens", 5, "--from", "r.json"
    outputs = "--report", "r.html", "--save", "s.json"
    found = run_json(*command, "--formulation", "reward", *outputs, cwd=tmp_path)
    assert found == run_json("sample", "--load", "s.json", cwd=tmp_path)
    assert "another program (r.json)" in (tmp_path / "r.html").read_text()
    assert "not those of this QUBO" in refusal(run(*command, cwd=tmp_path))
    assert "replace an input" in refusal(run(*command, "--save", "r.json", cwd=tmp_path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 0\n", "has 3 values, and the QUBO has 4 variables"),
        ("0 1 -1 1\n", "all 0 and 1, or all -1 and 1"),
        ("x[1,1];x[1,2];x[2,1]\n0;1;0\n", r"lacks the QUBO's variable 'x\[2,2\]'"),
        ("x[1,1];x[1,2];x[2,1];x[2,2];y\n0;1;0;1;0\n", "has 'y', which the QUBO does not"),
        ("x[1,1];x[1,2];x[2,1];x[2,2]\n", "holds no reads"),
        ("x[1,1];x[1,2];x[2,1];x[2,2];count\n0;1;0;1;9000000\n", "past the limit"),
        ("0110\n011\n", "line 2"),
        ('{"type": "SampleSet"}', "neither a dimod SampleSet"),
    ],
)
def test_reads_that_do_not_fit_are_refused(tmp_path, text, message):
    (tmp_path / "reads").write_text(text)
    with pytest.raises(InputError, match=message):
        quboard.sample_from(Queens(2), tmp_path / "reads")


WEIGHTS = {("a", "a"): -1, ("b", "b"): -2, ("c", "c"): -4, ("d", "d"): -8}
"""A state's energy is minus the number that it spells in Qiskit's order."""
COUNTS = {
    "json": '{"0001": 3, "1100": 2}',
    "registers": '\ufeff{"0 001": 3.0,\r\n "1 100": 2}',
    "memory": '["0001", "1100", "0001", "1100", "0001"]',
    "csv": "bitstring,count\n0001,3.0\n1100,2\n",
    "count first": "shots,state\n3,0001\n2,1100\n",
    "uniq": "      3 0001\n      2 1100\n",
    "pandas": ",bitstring,count,probability\n0,0001,3,0.6\n1,1100,2,0.4\n",
    "series": ",0\n0001,3\n1100,2\n",
    "frame": ",0,1\n0,0001,3\n1,1100,2\n",
    "spaced floats": "00 01,3.0\n11 00,2.0\n",
    "with energies": "state,energy,n\n0001,-1,3\n1100,-12,2\n",
    "spaced": "00 01 3\n11 00 2\n",
    "quoted": '"00 01";3\n"11 00";2\n',
}


@pytest.mark.parametrize("form", [*COUNTS, "dict"])
def test_counts_are_read_in_the_order_that_is_given_and_in_no_other(tmp_path, form):
    given = {"00 01": 3, "11 00": np.int64(2)}
    if form in COUNTS:
        (given := tmp_path / "counts").write_text(COUNTS[form])
    for order, energies in {"qiskit": [(-12, 2), (-1, 3)], "export": [(-8, 3), (-3, 2)]}.items():
        assert quboard.sample_from(WEIGHTS, given, bit_order=order, best=-15).energies == energies
    with pytest.raises(InputError, match='Give bit_order="qiskit" if'):
        quboard.sample_from(WEIGHTS, given)


def test_other_whole_numbers_are_not_taken_for_counts(tmp_path):
    def energies(text):
        (tmp_path / "reads").write_text(text)
        return quboard.sample_from(WEIGHTS, tmp_path / "reads", bit_order="qiskit", best=0).energies

    assert energies("bitstring,cost\n0001,7\n1100,9\n") == [(-12, 1), (-1, 1)]
    assert energies("count,bitstring\n1000,0001\n") == [(-1, 1000)]
    assert energies('"00 01"\n"11 00"\n') == [(-12, 1), (-1, 1)]
    with pytest.raises(InputError, match=r"line 2: .* leading zeros"):
        energies("state,count\n101,1\n110,1\n")
    for text in ("1,0001\n2,1100\n", "0001,3,4\n1100,2,5\n"):
        with pytest.raises(InputError, match=r"Head .*count"):
            energies(text)


def test_a_frame_counts_each_read_as_often_as_it_came():
    reads = dimod.SampleSet.from_samples(
        dict.fromkeys("abcd", 1), "BINARY", [-15], num_occurrences=[3]
    )
    frame = reads.to_pandas_dataframe()
    assert quboard.sample_from(WEIGHTS, frame, best=-15).energies == [(-15, 3)]


def test_lines_of_bits_are_read_forwards_with_a_note_or_as_told(tmp_path):
    (tmp_path / "reads").write_text("0001\n0011\n")
    notes = []
    with listening(notes.append, Note):
        backwards = quboard.sample_from(WEIGHTS, tmp_path / "reads", bit_order="qiskit", best=0)
        assert backwards.energies == [(-3, 1), (-1, 1)] and not notes
        assert quboard.sample_from(WEIGHTS, tmp_path / "reads", best=0).energies[0] == (-12, 1)
    assert "Qiskit's strings are reversed" in notes[0].text


@pytest.mark.parametrize(
    ("given", "order", "message"),
    [
        ({"0001": 0.75, "1100": 0.25}, "qiskit", "not a whole number"),
        ({"0001": np.inf}, "qiskit", "not a whole number"),
        ({"0001": "3"}, "qiskit", "not a number"),
        ({"0001": 1, "11": 1}, "qiskit", "two lengths"),
        ({"0001 0000": 1}, "qiskit", "has 8 values, and the QUBO has 4"),
        ({"0001": 1}, "little", "bit order"),
        ([dict.fromkeys("abcd", 1)], "qiskit", "name their variables"),
    ],
)
def test_counts_that_do_not_fit_are_refused(given, order, message):
    with pytest.raises(InputError, match=message):
        quboard.sample_from(WEIGHTS, given, bit_order=order)


def test_successes_are_counted_against_the_best_value_with_no_exact_solver(tmp_path, monkeypatch):
    monkeypatch.delattr("quboard.studies.reference.exact_attempt")
    edges, file = nx.dodecahedral_graph().edges, tmp_path / "reads.json"
    problem = quboard.MaxCut([(u, v, 0.1) for u, v in edges])
    result = quboard.sample(problem, "ocean-sa", reads=200, sweeps=2, best=2.4, save=file)
    cuts = np.array([sum(read[u] != read[v] for u, v in edges) for read in result.sampleset])
    assert 0 < result.successes == (cuts == 24).sum() < 198 and not result.beats_target
    needed = np.log(0.01) / np.log(1 - result.successes / 200)
    assert result.tts99 == pytest.approx(needed * result.seconds / 200)
    assert str(quboard.load_samples(file)) == str(result)
    (laxer,) = quboard.load_samples(file, best=2.2).runs
    assert laxer.successes == (cuts >= 22).sum() and "A read beats" in str(laxer)
    with pytest.raises(InputError, match="has no objective"):
        quboard.sample(Queens(4), best=1)


def test_verify_gives_the_objective_and_the_broken_constraints(tmp_path):
    model = FAULTS / "cents-knapsack.lp"
    for flags in ([], ["--json"]):
        written = run("solve", "model", model, *flags).stdout
        assert run_json("verify", "model", model, "-", input=written)["objective"] == 173
    (tmp_path / "all.csv").write_text("".join(f"x{k},1\n" for k in range(7)))
    found = run_json("verify", "model", model, tmp_path / "all.csv", code=1)
    assert found["objective"] > 173 and "above" in found["violations"][0]
    (tmp_path / "some.csv").write_text("x0,1\n")
    assert "x1 is missing" in quboard.verify("model", model, tmp_path / "some.csv").violations


def test_a_board_is_held_against_its_puzzle(tmp_path):
    board = run("solve", "queens", 4, "--pin", "1,2").stdout
    assert run("verify", "queens", 4, "-", "--pin", "1,2", input=board).returncode == 0
    found = run_json("verify", "queens", 4, "-", "--pin", "1,3", input=board, code=1)
    assert found["violations"] == ["the pin at 1,3 has no queen"]


def test_a_sampler_is_named_by_its_class_or_given_as_an_object():
    named = "dwave.samplers:SimulatedAnnealingSampler"
    options = "--option", "num_sweeps=200", "--option", "beta_range=0.1,6"
    found = run_json("sample", "queens", 5, "--solver", named, "--reads", 20, *options)
    assert (found["solver"], found["reads"]) == (named, 20) and found["valid"]
    assert found["best"]["options"] == {"reads": 20, "num_sweeps": 200, "beta_range": [0.1, 6]}
    compared = quboard.compare(knapsack(), ["highs", dimod.ExactSolver()])
    assert compared.agree and compared.results[1].objective == 23
    assert quboard.tune(Queens(4), SimulatedAnnealingSampler(), trials=2, reads=10).conclusive


def test_a_samplers_keywords_reach_it_and_a_wrong_one_is_refused():
    def energies(solver, **options):
        return quboard.sample(Queens(6), solver, reads=20, **options).energies

    for solver in ("ocean-sa", SimulatedAnnealingSampler):
        assert energies(solver, beta_range=(1e-4, 1e-3))[0][0] > 20 > energies(solver)[-1][0]
    with pytest.raises(InputError, match="Did you mean num_sweeps"):
        energies(SimulatedAnnealingSampler(), num_sweep=5)
    with pytest.raises(InputError, match="Cannot find the sampler"):
        energies("no.such:Sampler")


def test_openjij_draws_a_batch_of_distinct_reads_in_one_call(monkeypatch):
    need("openjij")
    import openjij
    from quboard.engines import open_jij

    calls, sample = [], openjij.SASampler.sample
    monkeypatch.setattr(
        openjij.SASampler, "sample", lambda *a, **k: calls.append(k["num_reads"]) or sample(*a, **k)
    )
    bqm = dimod.generators.ran_r(1, 40, seed=1).change_vartype("BINARY", inplace=False)
    settings = quboard.Settings(reads=32, options=open_jij.Options(sweeps=2))
    states = np.concatenate([batch.states for batch in open_jij.sample_bqm(bqm, settings)])
    assert len(np.unique(states, axis=0)) > 24 and (sum(calls), max(calls)) == (32, 16)
    monkeypatch.setattr("importlib.metadata.version", lambda package: "0.12.2")
    with pytest.raises(quboard.SolverUnavailable, match="repeats one read"):
        open_jij.start("")
