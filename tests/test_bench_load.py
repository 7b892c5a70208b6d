"""A study from its store alone, also from one that 0.2.0 wrote."""

import contextlib
import csv
import shutil
import sqlite3
import sys

import pytest
import quboard
from bench_support import pick_one, script, write_graph
from quboard import InputError
from quboard.cli.main import main
from quboard.runs.run import software_versions
from support import DATA, FAULTS


@pytest.fixture
def store(tmp_path):
    return tmp_path / "a store?.db"


def without_problems(store):
    """Make it as 0.2.0 would have."""
    with contextlib.closing(sqlite3.connect(store)) as database:
        database.execute("DROP TABLE instances")


def test_a_store_of_0_2_0_gives_the_figures_that_0_2_0_gave(store):
    shutil.copy(DATA / "bench-v1.db", store)
    study = quboard.load_bench(store)
    then = list(csv.DictReader((DATA / "bench-v1-summary.csv").read_text().splitlines()))
    now = list(csv.DictReader(study.to_csv(summary=True).splitlines()))
    for old, new in zip(then, now, strict=True):
        # Only a solution shows how many variables there were.
        old["variables"] = "" if "infeasible" in old["instance"] else old["variables"]
        assert {name: new[name] for name in old} == old and new["quboard"] == "0.2.0"
    assert all("Quboard 0.2.0" in text for text in (" ".join(str(study).split()), study.to_latex()))
    assert len(study.to_json()["runs"]) == 16 and study.to_qoblib().count("quboard=0.2.0") == 8
    assert list(store.parent.iterdir()) == [store]
    assert store.read_bytes() == (DATA / "bench-v1.db").read_bytes()


def test_its_solutions_need_the_problems(store):
    shutil.copy(DATA / "bench-v1.db", store)
    with pytest.raises(InputError, match="Give the problems as well"):
        quboard.load_bench(store).solution("small-knapsack.lp")
    problem = quboard.read("model", FAULTS / "small-knapsack.lp")
    solution = quboard.load_bench(store, [problem]).solution("small-knapsack.lp")
    assert quboard.verify(problem, solution).objective == 14
    with pytest.raises(InputError, match="has no run of queens 5"):
        quboard.load_bench(store, [quboard.Queens(5)])


def test_this_release_adds_its_own_runs_to_a_store_of_0_2_0(store, monkeypatch):
    shutil.copy(DATA / "bench-v1.db", store)
    versions = software_versions(())
    script(monkeypatch, lambda _: {"value": 14, "versions": versions})
    problem = quboard.read("model", FAULTS / "small-knapsack.lp")
    assert quboard.bench(problem, "highs", store=store).new_runs == 1
    study = quboard.load_bench(store, [problem])
    runs = {each.solver: each.runs for each in study.summaries if "highs" in each.solver}
    assert runs == {"highs (0.2.0)": 2, f"highs ({versions['quboard']})": 1}


def test_the_command_runs_nothing_and_spares_the_store(store, monkeypatch, capsys):
    def command(*words):
        monkeypatch.setattr(sys, "argv", ["quboard", "bench", "--load", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capsys.readouterr())

    shutil.copy(DATA / "bench-v1.db", store)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.delattr("quboard.studies.bench.dispatch.perform")
    assert command(store, "--report", store.with_suffix(".html"))[0] == 0
    assert "made by Quboard 0.2.0" in store.with_suffix(".html").read_text()
    assert "replace an input" in command(store, "--csv", store)[1]
    assert "runs nothing" in command(store, "--seeds", 3)[1]
    assert "is missing" in command(store.with_name("typo"))[1]
    assert not store.with_name("typo").exists()


def test_a_new_store_needs_no_files(store, tmp_path, monkeypatch):
    script(monkeypatch, lambda trial: {"value": trial.seed, "seconds": 1.0 + trial.seed})
    folder = quboard.generate("planted", [4, 5], tmp_path / "set")
    quboard.generate("regular", 4, folder)
    quboard.generate("labs", 4, folder)
    study = quboard.bench(folder, "ocean-sa", effort={"sweeps": [30, 100]}, seeds=2, store=store)
    shutil.rmtree(folder)
    loaded = quboard.load_bench(store)
    assert loaded.to_json() == study.to_json() | {"new_runs": 0}
    assert loaded.to_qoblib() == study.to_qoblib()
    assert loaded.solution("labs-4.opb") == study.solution("labs-4.opb")


def test_the_best_value_and_the_target_are_loaded_as_they_were_given(store, monkeypatch):
    script(monkeypatch, lambda _: {"value": "79.5607062249"})
    problems = {"a": pick_one(1, 2)}
    quboard.bench(problems, "highs", best={"a": 79.56070622}, target=90, store=store)
    quboard.bench(problems, "highs", target=90, store=store)
    (summary,) = quboard.load_bench(store).summaries
    assert (summary.reference, summary.gap, summary.target) == (79.56070622, 0, 90)


def test_the_runs_stay_with_their_problem_if_a_later_release_hashes_otherwise(store, monkeypatch):
    script(monkeypatch, lambda _: {"value": 1})
    quboard.bench(pick_one(1, 2), "highs", store=store)
    monkeypatch.setattr(quboard.Problem, "defining_arrays", lambda _: ())
    assert quboard.load_bench(store).solution("model pick") == {"a": 1, "b": 0}


def test_a_store_is_loaded_while_a_command_adds_to_it(store, monkeypatch):
    loaded = []

    def outcome(trial):
        if trial.seed:
            loaded.append(len(quboard.load_bench(store).records))
        return {"value": 1}

    script(monkeypatch, outcome)
    quboard.bench(pick_one(1, 2), "highs", seeds=3, parallel=1, store=store)
    assert loaded == [1, 2]


def test_runs_are_apart_by_their_cores_and_not_by_a_lost_version(store, monkeypatch):
    runs = [{"value": 1, "versions": {"quboard": "1"}}, {"status": "failed"}, {"value": 1}]
    script(monkeypatch, lambda trial: runs[trial.seed])
    quboard.bench(pick_one(1, 2), "highs", seeds=3, store=store)
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        more = "record = json_set(record, '$.threads', 2)"
        database.execute(f"UPDATE runs SET {more} WHERE json_extract(record, '$.seed') = 2")
    counts = {each.solver: each.runs for each in quboard.load_bench(store).summaries}
    assert counts == {"highs (1 core)": 2, "highs (2 cores)": 1}


def test_a_renamed_file_counts_once(store, tmp_path, monkeypatch):
    script(monkeypatch, lambda _: {"value": 1})
    for name in ("old.txt", "new.txt"):
        quboard.bench(quboard.read("maxcut", write_graph(tmp_path / name)), store=store)
    assert [each.name for each in quboard.load_bench(store).instances] == ["new.txt"]


def test_a_files_name_need_not_be_utf_8(store, tmp_path, monkeypatch):
    script(monkeypatch, lambda _: {"value": 1})
    problem = quboard.read("maxcut", write_graph(tmp_path / "g.txt"))
    problem.source = "K\udcf6ln.txt"
    quboard.bench(problem, store=store)
    assert quboard.load_bench(store).instances[0].problem.kind == "maxcut"


def test_efforts_are_found_within_each_family(store, monkeypatch):
    script(monkeypatch, lambda _: {"value": 1})
    solvers = {"a": ("ocean-sa", {"sweeps": 1}), "b": ("ocean-sa", {"sweeps": 9})}
    quboard.bench(pick_one(1, 2), solvers, store=store)
    quboard.bench(quboard.Queens(4), "ocean-sa", sweeps=1, reads=3, store=store)
    assert [each.solvers for each in quboard.load_bench(store).scaling] == [["ocean-sa@best"]]


def test_an_instance_of_unknown_size_is_left_out_of_a_fit(store, tmp_path, monkeypatch):
    script(
        monkeypatch, lambda t: {"status": "infeasible"} if t.instance.name == "a" else {"value": 1}
    )
    quboard.bench({"a": pick_one(1, 2), "b": pick_one(1, 2, 3)}, "highs", store=store)
    without_problems(store)
    (tmp_path / "best.csv").write_text("file,family\na,f\nb,f\n")
    assert quboard.load_bench(store, best=tmp_path / "best.csv").scaling[0].fits == []


def test_runs_under_other_conditions_or_versions_are_not_pooled(store, monkeypatch):
    def add(version, problems, solver="highs", **keywords):
        script(monkeypatch, lambda _: {"value": 1, "versions": {"quboard": version}})
        monkeypatch.setattr("quboard.runs.run._version", lambda package: version)
        quboard.bench(problems, solver, store=store, **keywords)

    small, large = {"small": pick_one(1, 2)}, {"large": pick_one(1, 2, 3)}
    add("1", small, time_limit=1)
    add("1", large, time_limit=9)
    add("1", small, "mine=highs", time_limit=1, seeds=3)
    assert [each.label for each in quboard.load_bench(store).entrants] == ["mine"]
    add("2", small, time_limit=1)
    add("2", small, time_limit=5)
    add("2", large, "ocean-sa", sweeps=5)
    add("2", large, "ocean-sa")
    study = quboard.load_bench(store)
    assert sorted((s.solver, s.instance, s.runs, s.quboard) for s in study.summaries) == [
        ("highs (1)", "large", 1, "1"),
        ("highs (1)", "small", 3, "1"),
        ("highs (2, 1 s)", "small", 1, "2"),
        ("highs (2, 5 s)", "small", 1, "2"),
        ("ocean-sa", "large", 1, "2"),
        ("ocean-sa sweeps=5", "large", 1, "2"),
    ]
    assert "Not every solver ran on every instance" in str(study) and quboard.figures(study)


@pytest.mark.parametrize("maximise", [False, True])
@pytest.mark.parametrize("sign_of_it", ["history", "bound", "proof", "none"])
def test_the_sense_of_an_old_stores_problem_is_never_guessed(
    store, monkeypatch, maximise, sign_of_it
):
    best, worse = (7, 5) if maximise else (5, 7)
    evidence = {
        "history": {"history": [(0.1, worse), (0.2, best)]},
        "bound": {"bound": 2.0 * best - worse},
        "proof": {"status": "solved", "bound": float(best)},
        "none": {},
    }
    runs = [{"value": worse}, {"value": best, **evidence[sign_of_it]}]
    script(monkeypatch, lambda trial: runs[trial.seed])
    quboard.bench(pick_one(1, 2, maximise=maximise), "highs", seeds=2, store=store)
    without_problems(store)
    if sign_of_it == "none":
        with pytest.raises(InputError, match="minimised or maximised"):
            quboard.load_bench(store)
    study = quboard.load_bench(store, maximise=maximise if sign_of_it == "none" else None)
    assert (study.summaries[0].best, study.summaries[0].reached) == (best, 1)


def test_a_table_gives_an_old_store_its_senses_families_and_sizes(store, tmp_path, monkeypatch):
    script(monkeypatch, lambda trial: {"value": trial.seed})
    folder = quboard.generate("regular", [4, 6], tmp_path / "set")
    study = quboard.bench(folder, "highs", seeds=2, store=store)
    without_problems(store)
    loaded = quboard.load_bench(store, best=tmp_path / "set" / "answers.csv")
    assert (loaded.summaries, loaded.scaling) == (study.summaries, study.scaling)


@pytest.mark.parametrize("at_best", [False, True])
def test_a_loaded_study_stops_at_the_best_known_only_if_its_runs_did(store, at_best):
    for size, cut in ((4, 4), (6, 6)):
        name, ring = f"ring {size}", [(k, (k + 1) % size, 1) for k in range(size)]
        stop = {"best": {name: cut}, "stop_at_best": True} if at_best else {"target": cut - 2}
        quboard.bench({name: quboard.MaxCut(ring)}, ["highs"], store=store, **stop)
    assert quboard.load_bench(store).conditions.stop_at_best == at_best
