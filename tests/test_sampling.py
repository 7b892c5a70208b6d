"""The annealer, sample's figures, saved reads, the report, and tune."""

import json
import os
import re
import shlex
import signal
import subprocess

import numpy as np
import pytest
import quboard
from quboard import InputError, Magic, Queens
from quboard.engines import registry
from quboard.studies.tally import time_to_solution, wilson_interval
from support import (
    DATA,
    FAULTS,
    QUBOARD,
    binary_model,
    brute_force,
    eventually,
    knapsack,
    random_model,
    refusal,
    run,
    run_json,
)


def test_all_solutions_come_up():
    found = run_json("sample", "queens", 8, "--reads", 3000)
    assert (found["reads"], found["distinct"], found["classes"], found["all_solutions"]) == (
        3000,
        92,
        12,
        92,
    )
    assert found["ground_energy"] == 6.5 and found["energies"][0] == [6.5, found["valid"]]
    assert sorted(each["distinct"] for each in found["class_shares"]) == [4] + [8] * 11
    assert quboard.sample(Queens(8, [(1, 2)])).distinct == 8


def test_failed_reads_are_explained():
    result = quboard.sample(Queens(8), "ocean-sa", reads=200, sweeps=20)
    sampleset, bqm = result.sampleset, result.run.qubo.to_bqm()
    assert np.allclose(bqm.energies(sampleset), sampleset.record.energy)
    assert 0 < result.valid == np.isclose(sampleset.record.energy, 6.5).sum() < 200
    assert sum(result.broken.values()) >= 200 - result.valid and "diagonal" in result.broken
    assert result.valid_interval[0] < result.valid_share < result.valid_interval[1]


def test_statistics():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert time_to_solution(90, 100, 100) == pytest.approx(2)
    assert (time_to_solution(100, 100, 5), time_to_solution(0, 100, 5)) == (0.05, None)


def test_ground_energy_is_given_only_where_it_is_known():
    assert quboard.sample(Queens(3), reads=10).ground_energy is None
    assert (
        quboard.sample(Queens(4), formulation="reward", weights={"all": 0.4}).ground_energy is None
    )
    assert quboard.sample(knapsack(), reads=10).ground_energy == -23


def test_a_read_that_ignores_a_soft_pin_is_not_valid():
    result = quboard.sample(Queens(5, [(1, 1)]), "ocean-sa", soft_pin=-0.01, reads=100)
    assert result.broken["pins"] > 0 and result.distinct == 2


@pytest.mark.parametrize("problem", [Queens(12), Magic(4), knapsack()], ids=str)
def test_reads_do_not_depend_on_the_cores(problem):
    def reads(**options):
        return quboard.sample(problem, reads=21, **options).sampleset.record.sample

    assert (reads(seed=5, threads=1) == reads(seed=5, threads=3)).all()
    assert (reads(seed=5) != reads(seed=6)).any()


def test_anneal_solves_what_has_too_many_couplers():
    assert quboard.solve(Queens(300, [(5, 7)]), "anneal").checked
    assert quboard.solve(Magic(6), "anneal").checked


def test_anneal_on_a_sparse_board():
    known = quboard.solve(Queens(30)).solution
    blocked = np.random.default_rng(0).random((30, 30)) < 0.78
    blocked[np.arange(30), known - 1] = False
    assert quboard.solve(Queens(30, blocked=np.argwhere(blocked) + 1), "anneal").checked


def test_anneal_reaches_small_optima():
    for model in (random_model(seed, 9) for seed in range(30)):
        assert quboard.solve(model, "anneal", reads=16).objective == brute_force(model), model


def test_a_time_limit_keeps_the_finished_reads():
    result = quboard.sample(Magic(5), reads=100_000, time_limit=1)
    assert 0 < result.reads < 100_000 and result.best.stop == "time_limit"


@pytest.mark.parametrize("problem", [Queens(6, [(1, 2)], [(3, 3)]), knapsack()], ids=str)
def test_saved_reads_give_the_same_analysis(tmp_path, problem):
    from quboard.formats.files import json_bytes

    fresh = quboard.sample(problem, "ocean-sa", reads=50, save=tmp_path / "s.json")
    assert run_json("sample", "--load", tmp_path / "s.json") == json.loads(
        json_bytes(fresh.to_json())
    )


def test_version_1_files_load():
    queens = quboard.load_samples(DATA / "samples-v1-queens.json").runs
    assert [(r.run.qubo.formulation, r.reads, r.valid) for r in queens] == [
        ("lines", 20, 6),
        ("reward", 20, 7),
    ]
    assert queens[0].chain_break_fraction is not None
    model = quboard.load_samples(DATA / "samples-v1-model.json").runs[0]
    assert (model.reads, model.best.objective, model.ground_energy) == (20, 23, -23)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":99', "Upgrade"),
        ('"rowcol":1.7', '"rowcol":9', "energies"),
        ('"batches"', '"b"', "damaged"),
    ],
)
def test_a_changed_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "s.json").write_text(
        (DATA / "samples-v1-queens.json").read_text().replace(old, new)
    )
    with pytest.raises(InputError, match=message):
        quboard.load_samples(tmp_path / "s.json")


def test_the_report_is_whole_and_reproducible(tmp_path):
    study = quboard.sample_each(
        Queens(5, blocked=[(1, 1)]), ["lines", "count"], "ocean-sa", reads=60, sweeps=10, seed=4
    )
    quboard.write_report(study, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert set(re.findall(r'src="(\w+):', page)) == {"data"} and "href" not in page
    for part in (
        "Formulation count",
        "term: diagonal",
        "a failed board",
        "ideal zephyr 12",
        "dwave-ocean-sdk",
    ):
        assert part in page
    command = shlex.split(re.findall("<pre>(.*?)</pre>", page)[1])
    assert run_json(*command[1:])["energies"] == [list(pair) for pair in study.runs[1].energies]


def test_names_stay_text(tmp_path):
    name = "<script>$\\x{\x1b[2J[red]"
    row = (name, {name: 1, "b": 1}, 1, 1)
    model = binary_model(name, {name: None, "b": None}, [row], {name: -1})
    result = quboard.sample(model, "ocean-sa", reads=5)
    quboard.write_report(result, tmp_path / "r.html")
    quboard.export(model, tmp_path / "h.tex", "latex")
    for page in ((tmp_path / "r.html").read_text(), result._repr_html_()):
        assert "<script" not in page and "&lt;script&gt;" in page
    assert "\x1b" not in str(result) and "[red]" in str(result)
    assert r"\$\textbackslash{}x\{" in (tmp_path / "h.tex").read_text()


def test_an_option_that_would_be_ignored_is_refused():
    assert "anneal takes no chain_strength" in refusal(
        run("sample", "queens", 4, "--chain-strength", 2)
    )


@pytest.mark.parametrize(("wrong", "meant"), [("num_reads", "reads"), ("timelimit", "time_limit")])
def test_a_misspelt_keyword_gets_a_suggestion(wrong, meant):
    with pytest.raises(InputError, match=f"Did you mean {meant}"):
        quboard.sample(Queens(4), "ocean-sa", **{wrong: 3})


def test_tune_beats_the_defaults():
    effort = "--trials", 21, "--reads", 200, "--sweeps", 200, "--time-limit", 300
    tuned = run_json("tune", "queens", 8, *effort)
    assert tuned["tuned"]["valid_share"] > tuned["default"]["valid_share"] and tuned["improved"]
    again = run_json("sample", "queens", 8, "--reads", 10, *tuned["flags"])
    assert again["qubo"]["weights"] == tuned["tuned"]["weights"]


def test_tight_tuning_stays_safe():
    tuned = quboard.tune(knapsack(), tight=True, trials=5, reads=50)
    assert tuned.safe and tuned.target == 23
    assert quboard.audit(knapsack(), weights=tuned.tuned.weights).verdict == "safe"


def test_the_default_sampler_shows_weights_that_are_too_small():
    weak = {"formulation": "reward", "weights": {"rowcol": 0.2, "diagonal": 0.2}}
    result = quboard.sample(Queens(6), reads=200, **weak)
    assert (result.valid, result.run.info["moves"]) == (0, "single flips")
    assert "proved safe" in quboard.sample(Queens(6), reads=2).run.info["moves"]
    assert quboard.sample(Queens(6), reads=2, moves="single").run.info["moves"] == "single flips"


def test_optimal_is_decided_exactly_whatever_the_constant():
    costs = {"a": 0.5, "b": 0.25, "c": -0.25}
    result = quboard.sample(
        binary_model("m", dict.fromkeys(costs), [], costs, 10**14), "dimod:ExactSolver"
    )
    assert (result.reads, result.optimal) == (8, 1)


def test_a_later_and_better_read_wins_whatever_the_constant():
    class OnesThenZeros:
        bit = 1

        def sample(self, bqm, num_reads):
            import dimod

            read, self.bit = dict.fromkeys(bqm.variables, self.bit), 0
            return dimod.SampleSet.from_samples_bqm([read] * num_reads, bqm)

    costs = {"a": 0.01, "b": 0.02}
    problem = binary_model("m", dict.fromkeys(costs), [], costs, 9 * 10**14)
    assert quboard.solve(problem, OnesThenZeros()).solution == {"a": 0, "b": 0}


def test_a_reference_solve_that_fails_does_not_end_the_command(monkeypatch):
    monkeypatch.setitem(
        registry._SOLVERS, "highs", quboard.Solver("highs", "", "milp", "fakes", "crashes")
    )
    result = quboard.sample(knapsack(), reads=5)
    assert (result.valid, result.optimal, result.ground_energy) == (5, None, None)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_reads_are_stored_as_they_come(tmp_path, number, code):
    scratch, stored = tmp_path / "scratch", tmp_path / "reads.json"
    scratch.mkdir()
    command = [*QUBOARD, "sample", "magic", "5", "--reads", "700000", "--save", stored]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(scratch)}) as sampling:
        eventually(stored.exists, 600)
        sampling.send_signal(number)
        assert sampling.wait(60) == code
    result = quboard.load_samples(stored).runs[0]
    assert result.reads > 0 and result.best.stop == "time_limit"
    assert eventually(lambda: not list(scratch.iterdir()), 30)
    if number == signal.SIGTERM:
        assert sorted(tmp_path.iterdir()) == [stored, scratch]


def test_stored_reads_do_not_depend_on_deriving_the_qubo_again(tmp_path, monkeypatch):
    problem = quboard.read("model", FAULTS / "integer-shifted.lp")
    fresh = quboard.sample(problem, reads=30, encoding="domain-wall", save=tmp_path / "s.json")
    monkeypatch.setattr("quboard.runs.formulation.formulate_model", None)
    loaded = quboard.load_samples(tmp_path / "s.json").runs[0]
    assert (loaded.energies, loaded.best.solution) == (fresh.energies, fresh.best.solution)


def test_tune_repeats_and_says_when_nothing_succeeded():
    first, second = (quboard.tune(Queens(5), trials=6, reads=30, time_limit=900) for _ in range(2))
    assert (first.tuned.weights, first.tuned.hits) == (second.tuned.weights, second.tuned.hits)
    hopeless = run("tune", "queens", 3, "--trials", 2, "--reads", 5, "--time-limit", 900)
    assert hopeless.returncode == 3
    assert "Inconclusive" in hopeless.stdout and "Use:" not in hopeless.stdout


def test_tune_counts_a_read_that_beats_its_target():
    found = quboard.tune(knapsack(), trials=1, reads=30, target=5, time_limit=900)
    assert found.default.hits == found.default.valid > 0
