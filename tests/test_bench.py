"""Benchmarks with real solvers: labels, limits, failures, disagreements and paid jobs."""

import csv
import json

import dimod
import pytest
import quboard
from bench_support import LOGGING, Constant, pick_one, write_graph
from leap_server import leap  # noqa: F401
from quboard import InputError, Queens
from quboard.core.solver import usable_cores
from quboard.runs.run import Run
from quboard.runtime.events import Progress, listening
from quboard.studies.bench.entrants import entrants_of
from support import knapsack, refusal, run


def test_one_solver_under_several_labels():
    solvers = {
        "exact": "highs",
        "lines": ("ocean-sa", {"reads": 40}),
        "count": ("ocean-sa", {"formulation": "count", "weights": 3}),
    }
    events = []
    with listening(events.append):
        study = quboard.bench([Queens(4), Queens(3)], solvers, seeds=2, sweeps=200, parallel=1)
    assert [(each.instance, each.solver, each.valid) for each in study.summaries] == [
        *(("queens 4", label, 2) for label in solvers),
        *(("queens 3", label, 0) for label in solvers),
    ]
    assert [s.records[0].info.get("formulation") for s in study.series[:3]] == [
        None,
        "lines",
        "count",
    ]
    assert study.agree and [each.reached for each in study.summaries[3:]] == [2, 0, 0]
    assert study.solution("queens 4", "count").tolist() in ([2, 4, 1, 3], [3, 1, 4, 2])
    assert [(e.done, e.total) for e in events if isinstance(e, Progress)] == [
        (done, 12) for done in range(13)
    ]
    assert all(len(record.cores) == record.threads == 1 for record in study.records)


def test_auto_and_sampler_objects():
    solvers = {"auto": "auto", "all": dimod.ExactSolver()}
    study = quboard.bench(knapsack(), solvers, parallel=1)
    assert [(each.best, each.proved, each.gap) for each in study.summaries] == [
        (23, 1, 0),
        (23, 0, 0),
    ]
    assert study.summaries[0].reference_origin == "proved"


def test_a_sampler_objects_state_is_a_setting(tmp_path):
    def cut(rest):
        problem = quboard.read("maxcut", write_graph(tmp_path / "path.txt", 5))
        study = quboard.bench(problem, Constant(rest), store=tmp_path / "store", parallel=1)
        return study.summaries[0].best, study.new_runs

    assert [cut(0), cut(1), cut(0)] == [(5, 1), (0, 1), (5, 0)]


def test_the_narrowest_option_wins():
    options = {"b.sweeps": 3, "ocean-sa.sweeps": 2, "sweeps": 1, "encoding": "unary"}
    entrants = entrants_of(["a=ocean-sa", "b=ocean-sa", "anneal", "auto"], options)
    assert [each.settings.get("sweeps") for each in entrants] == [2, 3, 1, None]
    assert [each.recipe.is_default for each in entrants] == [False, False, False, True]


@pytest.mark.parametrize(
    ("solvers", "keywords", "cause"),
    [
        (["highs", "highs"], {}, "Two solvers are called highs"),
        (["a=highs"], {"b.sweeps": 1}, "b does not run"),
        (["a=highs"], {"a.formulation": "count"}, "a uses no QUBO"),
        (["highs"], {"formulation": "count"}, "no solver uses a QUBO"),
        (["ocean-sa"], {"sweps": 1}, "Did you mean sweeps"),
        (["a=highs", "anneal"], {"a.threads": 2}, "the same for every run"),
        (["highs"], {"threads": 1000}, "this machine has"),
        (["highs"], {"seeds": 0}, "seeds is 0"),
        (["highs"], {"seeds": [1, 1]}, "comes twice"),
        (["highs"], {"time_limit": 0}, "above zero"),
        (["highs"], {"target": 3}, "has no objective"),
        (["highs"], {"stop_at_best": True}, "best known"),
        ([], {}, "no solver"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_stored(tmp_path, solvers, keywords, cause):
    with pytest.raises(InputError, match=cause):
        quboard.bench(Queens(4), solvers, store=tmp_path / "store", **keywords)
    assert not list(tmp_path.iterdir())


def test_a_bad_solver_costs_its_own_run_only(fake):
    solvers = [fake("raises"), fake("garbles", "sampler"), fake("crashes"), "search"]
    study = quboard.bench(knapsack(), solvers, parallel=1)
    causes = ["ZeroDivisionError", "not states", "crashed", "solves only"]
    for record, cause in zip(study.records, causes, strict=True):
        assert record.status == "failed" and cause in record.detail
    assert study.agree and "but 4 failed" in str(study)
    study = quboard.bench(knapsack(), ["raises", "highs"], parallel=1)
    assert [record.status for record in study.records] == ["failed", "solved"]


def test_a_solver_that_hangs_is_ended_and_the_study_goes_on(tmp_path):
    (tmp_path / "hold").touch()
    problem = quboard.read("maxcut", write_graph(tmp_path / "path.txt"))
    options = {"folder": str(tmp_path), "held_seed": 0}
    hung, after = quboard.bench(problem, LOGGING, seeds=2, time_limit=0.5, **options).records
    assert hung.status == "failed" and "did not stop at the time limit" in hung.detail
    assert after.objective == 2


def test_a_run_past_its_memory_fails(tmp_path):
    (tmp_path / "hold").touch()
    problem = quboard.read("maxcut", write_graph(tmp_path / "path.txt"))
    options = {"folder": str(tmp_path), "held_seed": 0}
    (record,) = quboard.bench(problem, LOGGING, memory=0.01, **options).records
    assert record.status == "failed" and "0.01 GB" in record.detail


def test_a_false_optimum_is_caught_by_a_run_stored_earlier(fake, tmp_path):
    problem, store = pick_one(5, 3, 4), tmp_path / "store"
    assert quboard.bench(problem, fake("settles"), store=store, parallel=1).agree
    (finding,) = quboard.bench(problem, "highs", store=store, parallel=1).findings
    assert finding.detail == (
        "settles (seed 0, stored earlier) calls 5 best, yet highs (seed 0) found 3"
    )


def test_denying_a_puzzle_that_has_solutions_is_a_disagreement(fake):
    assert not quboard.bench(Queens(5), fake("denies"), parallel=1).agree


def test_runs_stop_at_the_best_known_value_only_when_asked(tmp_path):
    problem = quboard.read("maxcut", write_graph(tmp_path / "path.txt"))
    given = {"best": {"path.txt": 2}, "store": tmp_path / "store", "parallel": 1}
    assert quboard.bench(problem, "ocean-sa", **given).records[0].stop == "finished"
    assert (
        quboard.bench(problem, "ocean-sa", stop_at_best=True, **given).records[0].stop == "target"
    )


def test_paid_jobs_are_counted_and_confirmed(request, tmp_path):
    server = request.getfixturevalue("leap")
    given = {"seeds": 2, "store": tmp_path / "store", "parallel": 1}
    for allowed in (0, 1):
        with pytest.raises(InputError, match=r"2 paid jobs .*paid.jobs.2"):
            quboard.bench(Queens(4), ["highs", "dwave-hybrid"], paid_jobs=allowed, **given)
    assert not server.submitted
    assert quboard.bench(Queens(4), "dwave-hybrid", paid_jobs=2, **given).summaries[0].valid == 2
    assert quboard.bench(Queens(4), "dwave-hybrid", **given).new_runs == 0
    with pytest.raises(InputError, match="6 paid jobs"):
        parts = {"part_solver": "dwave-qpu", "parts": 3}
        quboard.bench(Queens(4), [("decompose", parts)], **given)
    assert len(server.submitted) == 2


@pytest.mark.parametrize("word", ["no", "off", "false"])
def test_a_dry_run_that_is_turned_off_in_words_is_paid(request, word):
    server = request.getfixturevalue("leap")
    with pytest.raises(InputError, match=r"paid.jobs.1"):
        quboard.bench(Queens(4), "dwave-hybrid", seeds=1, dry_run=word)
    assert not server.submitted
    result = quboard.solve(Queens(4), "dwave-hybrid", dry_run=word)
    assert result.stop != "dry_run" and len(server.submitted) == 1
    assert Run.of(Queens(4), "dwave-hybrid", options={"dry_run": word}).paid


def test_reads_that_need_several_jobs_count_as_several(request):
    server = request.getfixturevalue("leap")
    jobs = quboard.solve(Queens(4), "dwave-qpu", reads=20_000, dry_run=True).info["jobs"]
    with pytest.raises(InputError, match=f"paid.jobs.{3 * jobs}"):
        quboard.bench(Queens(4), "dwave-qpu", reads=20_000, seeds=3)
    assert jobs > 1 and not server.submitted


def test_the_command(tmp_path):
    write_graph(tmp_path / "light.txt")
    write_graph(tmp_path / "heavy.txt", 7)
    (tmp_path / "best.csv").write_text("file,best\nlight.txt,2\nheavy.txt,7\n")
    words = "bench maxcut light.txt heavy.txt --solver a=highs --seeds 2 --seed 5 --parallel 1"
    words += " --best best.csv --store store --csv runs.csv --solutions best --json"
    done = run(*words.split(), "--report", "page.html", "--paid-jobs", 9, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [each["kind"] for each in json.loads(done.stdout)["findings"]] == ["beats_best"]
    with (tmp_path / "runs.csv").open() as stream:
        rows = [list(row.values())[:5] for row in csv.DictReader(stream)]
    assert rows == [
        [name, "a", seed, "solved", value]
        for name, value in (("light.txt", "2"), ("heavy.txt", "8"))
        for seed in "56"
    ]
    assert f"<pre>quboard {words} --report page.html</pre>" in (tmp_path / "page.html").read_text()
    heavy = quboard.read("maxcut", tmp_path / "heavy.txt")
    assert quboard.verify(heavy, tmp_path / "best" / "heavy.txt.sol").objective == 8
    for output in ("store", "best.csv", "light.txt"):
        assert output in refusal(run(*words.split(), "--latex", output, cwd=tmp_path))


def test_the_exit_codes(fake, tmp_path):
    graph, store = write_graph(tmp_path / "path.txt"), tmp_path / "store"
    assert run("bench", "maxcut", graph, "--solver", "search").returncode == 4
    problem = quboard.read("maxcut", graph)
    quboard.bench(problem, [fake("denies"), "highs"], store=store, parallel=1)
    done = run("bench", "maxcut", graph, "--solver", "highs", "--store", store)
    assert done.returncode == 1 and "DISAGREE" in done.stdout


def test_no_more_runs_side_by_side_than_there_are_cores(monkeypatch):
    from quboard.studies.bench import study

    asked = []
    real = study.ThisMachine
    monkeypatch.setattr(study, "ThisMachine", lambda slots: asked.append(slots) or real(slots))
    quboard.bench(knapsack(), "search", parallel=1000)
    quboard.bench(knapsack(), "search", threads=len(usable_cores()))
    assert asked[0] <= len(usable_cores()) and asked[1] == 1
