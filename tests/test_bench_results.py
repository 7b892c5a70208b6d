"""What is made of a study's runs: figures, findings, tables and the page."""

import csv
import io
import lzma
import math
import shlex
import sys
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest
import quboard
from bench_support import count_rows, pick_one, script, write_graph
from matplotlib.figure import Figure
from quboard import InputError
from quboard.cli.main import main
from quboard.report.bench import overall
from quboard.report.bench_charts import (
    draw_profile,
    draw_quality,
    draw_successes,
    median_curve,
    pens_of,
    performance_ratios,
)
from quboard.runtime.events import Note, listening
from quboard.studies.bench.best_known import read_entries
from quboard.studies.bench.series import expected_time

FAILED, NOTHING = {"status": "failed", "seconds": 0.01}, {"status": "unknown", "seconds": 10.0}


@pytest.fixture
def study_of(monkeypatch):
    """A study whose runs end as given: for each label, one outcome a seed."""

    def make(outcomes, problems=None, **keywords):
        by_reads = dict(enumerate(outcomes.values(), 1))
        script(monkeypatch, lambda trial: by_reads[trial.entrant.settings["reads"]][trial.seed])
        solvers = {label: ("anneal", {"reads": k}) for k, label in enumerate(outcomes, 1)}
        seeds = len(next(iter(outcomes.values())))
        problems = problems or {"pick": pick_one(1, 2)}
        return quboard.bench(problems, solvers, seeds=seeds, time_limit=10, **keywords)

    return make


def steps(*history):
    value, seconds = history[-1][1], history[-1][0]
    return {"value": value, "history": list(history), "seconds_to_best": seconds, "seconds": 10.0}


@pytest.mark.parametrize("sign", [1, -1])
def test_the_figures(study_of, sign):
    runs = [
        steps((1, sign * 120), (2, sign * 100), (7, sign * 95)),
        steps((4, sign * 100)),
        steps((3, sign * 110)),
        FAILED,
        NOTHING,
    ]
    problems = {"pick": pick_one(1, 2, maximise=sign < 0)}
    study = study_of({"a": runs}, problems, best={"pick": sign * 100})
    (summary,) = study.summaries
    assert (summary.best, summary.median, summary.valid_share) == (sign * 95, sign * 110, 0.6)
    assert (summary.gap, summary.median_gap, summary.seconds_to_best) == (-0.05, 0.1, 4)
    assert (summary.reached, summary.seconds_to_target) == (2, (2 + 4 + 10 + 10 + 10) / 2)
    assert [finding.kind for finding in study.findings] == ["beats_best"] and study.agree
    curve = median_curve(study.series[0], np.array([3.5, 4, 9]))
    assert np.array_equal(curve, [np.nan, sign * 110, sign * 110], equal_nan=True)


def test_there_is_no_median_when_half_the_runs_have_no_solution(study_of):
    study = study_of({"half": [{"value": 1}, FAILED], "both": [{"value": 1}, {"value": 4}]})
    assert [each.median for each in study.summaries] == [None, 2.5]


def test_the_interval_is_the_tabled_one():
    # Quantiles of chi-squared: 7.378 with 2 degrees of freedom, 23.337 with 12, 3.247 with 10.
    assert expected_time(50, 0) == (None, pytest.approx(100 / 7.378, rel=1e-3), None)
    assert expected_time(50, 5) == pytest.approx((10, 100 / 23.337, 100 / 3.247), rel=1e-3)


@pytest.mark.parametrize("limit", [0.2, 1, 5])
def test_the_interval_covers_the_true_time_however_many_runs_are_cut_off(limit):
    covered = 0
    for times in np.random.default_rng(0).exponential(1, (2000, 10)):
        _, low, high = expected_time(np.minimum(times, limit).sum(), int((times <= limit).sum()))
        covered += low <= 1 <= (high or math.inf)
    assert 0.94 < covered / 2000 < 0.995


def test_the_performance_profile_leaves_out_a_solver_that_misses(study_of):
    study = study_of({"fast": [steps((2, 1))], "slow": [steps((6, 1))], "poor": [steps((1, 2))]})
    assert performance_ratios(study.series) == {"fast": [1], "slow": [3], "poor": []}


@pytest.mark.parametrize("sign", [1, -1])
def test_the_charts_and_the_mean_gap_count_the_runs_that_miss(study_of, sign):
    problems = {name: pick_one(1, len(name), maximise=sign < 0) for name in ("p", "pp")}
    runs = [steps((1, sign * 110), (2, sign * 100)), steps((3, sign * 120))]
    study = study_of({"a": runs}, problems, best={"p": sign * 100, "pp": sign * 80})

    def last_row(draw, series):
        return draw(Figure().subplots(), series, pens_of(study))[-1]

    assert last_row(draw_successes, study.series)["share_of_runs"] == 0.25
    assert last_row(draw_profile, study.series)["share_of_instances"] == 0.5
    assert last_row(draw_quality, study.series[:1])["gap"] == 10
    assert overall(study)["mean gap"] == ["23.8%"]
    study.series[1].records[0] = replace(study.records[0], status="unknown", value=None)
    lacking = replace(study, series=[study.series[0], replace(study.series[1])])
    assert overall(lacking)["mean gap"] == ["-"]


@pytest.mark.parametrize(
    ("claim", "found", "agree"),
    [
        ({"status": "solved", "value": "100000000000.01"}, "100000000000", False),
        ({"status": "solved", "value": 2**60 + 1}, 2**60, False),
        ({"status": "solved", "value": "0.3"}, "0.3", True),
        ({"status": "unknown", "bound": 5.0}, 4, False),
        ({"value": 9, "bound": 4.0}, 4, True),
        ({"status": "infeasible"}, 4, False),
        (FAILED, 4, True),
    ],
)
def test_runs_are_held_against_each_other(study_of, claim, found, agree):
    study = study_of({"claims": [NOTHING, claim], "finds": [{"value": found}, {"value": 2**61}]})
    assert study.agree is agree


@pytest.mark.parametrize(
    ("known", "value", "kinds"),
    [
        (79.56070622, "79.5607062163", []),
        (79.56070622, "79.5607062249", []),
        (79.56070622, "79.5607062", ["beats_best"]),
        (12.5, "12.49", ["beats_best"]),
        (12.5, "12.51", ["denies_best"]),
        (10**12, 10**12 - 1, ["beats_best"]),
    ],
)
def test_a_best_known_value_is_exact_unless_it_is_a_long_decimal(study_of, known, value, kinds):
    study = study_of({"a": [{"status": "solved", "value": value}]}, best={"pick": known})
    assert [finding.kind for finding in study.findings] == kinds
    assert (study.summaries[0].gap == 0) == (not kinds)


@pytest.fixture
def best_known(study_of, tmp_path):
    def read(text, weight=1):
        (tmp_path / "best.csv").write_bytes(text.encode())
        problem = quboard.read("maxcut", write_graph(tmp_path / "G 1.txt", weight))
        study = study_of({"a": [NOTHING]}, problem, best=tmp_path / "best.csv")
        return study.summaries[0].reference

    return read


@pytest.mark.parametrize(
    "text",
    [
        "file,sense,best,proved\nother,min,infeasible,\nG 1.txt,max,2.5,no\n",
        "\ufeffBest cuts\r\n\r\nFile;Best\r\nG 1.txt;2,5\r\n;\r\n",
        "optimum\tinstance\n2.5\tG 1\n",
        "file,best\ngraphs\\G 1.txt.gz,2.5\n",
        "file,best\nelsewhere/G 1.txt,9\n./G 1.txt,2.5\n",
    ],
)
def test_tables_of_best_values_as_users_save_them(best_known, text):
    assert best_known(text) == 2.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,value\nG 1.txt,2\n", "no columns called file and best"),
        ("file,best\nG2.txt,2\n", "names none of the instances"),
        ("file,best\nG 1.txt,many\n", "line 2: 'many' is not a number"),
        ("file,best\nG 1.txt,11,624\n", "line 2"),
        ('file,best\nG 1.txt,"11,624"\n', "decimals or thousands"),
        (
            "file;best\nG 1.txt;-59.215\n",
            "line 2: the point in '-59.215' may mark decimals or thou",
        ),
        ("file;best\nG 1.txt;12.000\nG2;750\n", "has only whole values"),
        ("file;best\nG 1.txt;11,624\n", "the comma in '11,624'"),
        ("file\tbest\nG 1.txt\t11.624\n", "has only whole values"),
        ("file,best\nG 1.txt,2\nG 1.txt,3\n", "line 3: G 1.txt has a second best value"),
        ("file,sense,best\nG 1.txt,min,2\n", "it was read as max"),
    ],
)
def test_a_table_of_best_values_is_not_guessed_at(best_known, text, cause):
    with pytest.raises(InputError, match=cause):
        best_known(text)


@pytest.mark.parametrize(
    ("text", "weight", "value", "noted"),
    [
        ("file,best\nG 1.txt,12.000\n", 1, 12, False),
        ("file;best\nG 1.txt;12,000\n", 1, 12, False),
        ("file;best\nG 1.txt;12.000\nG2;1234.000\n", 1, 12, False),
        ("file,best\nG 1.txt,59.215\n", 0.5, 59.215, False),
        ("file;best\nG 1.txt;59,215\n", 0.5, 59.215, False),
        ("file;best\nG 1.txt;59.215\n", 0.5, 59.215, True),
    ],
)
def test_three_decimals_are_not_refused(best_known, text, weight, value, noted):
    notes = []
    with listening(notes.append, Note):
        assert best_known(text, weight) == value
    assert len(notes) == noted


def test_a_size_with_a_mark_for_thousands_is_not_read_as_a_small_one(tmp_path):
    (tmp_path / "best.csv").write_text("file;family;size\na;f;1.000\nb;f;12.0\n")
    assert [each.size for each in read_entries(tmp_path / "best.csv")] == [None, 12]


def test_files_with_one_name_are_told_apart_by_their_paths(study_of, tmp_path):
    problems = []
    for weight, folder in enumerate([tmp_path / "a", tmp_path / "b"], 1):
        folder.mkdir()
        problems.append(quboard.read("maxcut", write_graph(folder / "g.txt", weight)))
    (tmp_path / "best.csv").write_text("file,best\na/g.txt,2\n")
    first, second = study_of({"a": [NOTHING]}, problems, best=tmp_path / "best.csv").summaries
    assert (first.instance, first.reference, second.reference) == (problems[0].source, 2, None)


def test_a_page_is_drawn_when_there_is_little_to_draw(study_of, tmp_path):
    study = study_of({"a": [steps((0, 0)), FAILED, NOTHING], "b": [FAILED] * 3})
    quboard.write_report(study, tmp_path / "page.html")
    assert "but 4 failed" in (tmp_path / "page.html").read_text()


NAME, LABEL = "=cmd|<script>$_$ 50% \\input{x};@y", "[b]<img src=x>&\x1b"


@pytest.fixture
def awkward(study_of):
    return study_of({LABEL: [steps((1, -3)), FAILED]}, {NAME: pick_one(1, 2.5)})


def test_names_stay_text_in_a_spreadsheet(awkward):
    for text in (awkward.to_csv(), awkward.to_csv(summary=True), awkward.to_qoblib()):
        row = list(csv.reader(io.StringIO(text)))[1]
        assert row[0] == "'=cmd|<script>$_$ 50% \\input{x};'@y" and "-3" in row


def test_names_stay_text_in_latex(awkward):
    assert (
        r"=cmd\textbar{}\textless{}script\textgreater{}\$\_\$ 50\% \textbackslash{}input\{x\};@y"
        r" & {[}b]\textless{}img src=x\textgreater{}\&\textbackslash{}x1b & 1/2 & $-3$ & -- & $0$"
    ) in awkward.to_latex()


def test_names_stay_text_in_a_picture_whatever_the_users_settings(study_of):
    study = study_of({"_child$_$": [steps((1, 1))]})
    with matplotlib.rc_context({"text.usetex": True}):
        figures = [quboard.plot(study), quboard.figures(study)["profile"]]
    for figure in figures:
        (text,) = figure.axes[0].get_legend().get_texts()
        assert text.get_text() == "_child$_$" and not (text.get_usetex() or text.get_parse_math())


def test_the_page_is_self_contained_and_names_stay_text(awkward, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        quboard.write_report(awkward, tmp_path / "page.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text())
    sources = [found.get("src") or found.get("href") for _, found in tags]
    assert [source[:19] for source in sources if source] == ["data:image/svg+xml;"] * 4
    assert [tag for tag, _ in tags].count("script") == 1 and NAME in texts


def test_the_page_of_a_study_in_python_has_a_command_that_repeats_it(
    study_of, tmp_path, monkeypatch, capsys
):
    problem, store = quboard.read("maxcut", write_graph(tmp_path / "a b.txt")), tmp_path / "store"
    study = study_of({"x.1": [FAILED]}, problem, store=store, weights={"all": 2.5}, target=2)
    quboard.write_report(study, tmp_path / "page.html")
    texts, parser = [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text())
    command = next(text for text in texts if text.startswith("quboard bench"))
    monkeypatch.setattr(sys, "argv", [*shlex.split(command), f"--store={store}"])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit):
        main()
    assert "The store had 1 run already" in capsys.readouterr().out


def test_the_qoblib_sheet(study_of):
    runs = [{"value": 2, "bound": 0.5}, {"value": 2, "seconds": 4.0}, {"value": 3}, NOTHING]
    (row,) = csv.DictReader(io.StringIO(study_of({"a": runs}, best={"pick": 1}).to_qoblib()))
    expected = {
        "Best Objective Value": "2",
        "Optimality Bound": "0.5",
        "# Binary Variables": "2",
        "# Integer Variables": "0",
        "Algorithm Type": "Stochastic",
        "# Non-Zero Coefficients": "4",
        "Coefficients Range": "[1, 2]",
        "# Runs": "4",
        "# Feasible Runs": "3",
        "# Successful Runs": "2",
        "Total Runtime": "4.0",
        "Time to Solution": "2.5",
        "Paradigm": "Classical",
    }
    added = [list(row).index(name) for name in ("Affiliation", "Paradigm", "Time to Solution")]
    assert (len(row), added) == (30, [2, 17, 24])
    assert {column: row[column] for column in expected} == expected


def test_the_qoblib_sheet_has_bare_names_and_calls_no_simulation_hardware(monkeypatch, tmp_path):
    script(monkeypatch, lambda _: {"value": 1})
    (tmp_path / "l0.05.txt.xz").write_bytes(lzma.compress(b"3 2\n1 2 1\n2 3 1\n"))
    study = quboard.bench(quboard.read("maxcut", tmp_path / "l0.05.txt.xz"), "dwave-sim")
    (row,) = csv.DictReader(io.StringIO(study.to_qoblib()))
    assert (row["Problem"], row["Paradigm"]) == ("l0.05", "Quantum Simulator")


@pytest.mark.parametrize(
    ("info", "column"), [({"chain_break_fraction": 0}, "QPU Runtime"), ({}, "Other HW Runtime")]
)
def test_the_qoblib_sheet_has_the_time_of_jobs_that_were_sent(study_of, info, column):
    runs = [{"value": 1, "info": {"paid_jobs": 1, "access_seconds": t, **info}} for t in (1, 2)]
    (row,) = csv.DictReader(io.StringIO(study_of({"a": runs}).to_qoblib()))
    times = {name: cell for name, cell in row.items() if "Runtime" in name and cell != "N/A"}
    assert times == {"Total Runtime": "1.0", column: "1.5"}
    assert row["Paradigm"] == "Quantum Hardware"


def test_a_solver_that_calls_a_simulation_is_marked_as_one(study_of):
    study = study_of({"a": [{"value": 1, "info": {"simulated": True}}]})
    assert "a (simulation)" in str(study) and "Quantum Simulator" in study.to_qoblib()
    assert pens_of(study)["a"].name == "a (simulation)"


def test_the_dataframes(awkward):
    pytest.importorskip("pandas")
    runs = awkward.to_dataframe()
    assert (runs.instance[0], runs.objective.min(), runs.bound.dtype) == (NAME, -3, float)
    assert awkward.to_dataframe(summary=True).valid_share.tolist() == [0.5]


def test_long_labels_give_way_to_the_numbers(study_of):
    label = "dwave.samplers:SimulatedAnnealingSampler"
    study = study_of({label: [steps((0.012, -1234567.25)), steps((9, -1234560.25))]})
    assert max(map(len, str(study).splitlines())) <= 80
    assert all(text in str(study) for text in ("-1234567.25", "-1234563.75", "1.8-395"))


def test_a_large_study_is_stored_and_summed_up(study_of, tmp_path):
    problems = {f"p{k}": pick_one(1, 2 + k) for k in range(101)}
    runs = [steps((1, 2), (2, 1)), FAILED]
    study = study_of({"a": runs, "b": runs}, problems, store=tmp_path / "store")
    assert count_rows(tmp_path / "store") == study.to_csv().count("\n") - 1 == 404
    assert "101/202" in str(study) and len(str(study).splitlines()) < 24


@pytest.mark.parametrize("name", ["path", "path.txt", "path.txt.bz2"])
def test_a_zipped_instance_finds_its_best_value(tmp_path, monkeypatch, name):
    script(monkeypatch, lambda _: {"value": 1})
    (tmp_path / "path.txt.xz").write_bytes(lzma.compress(b"3 2\n1 2 1\n2 3 1\n"))
    (tmp_path / "best.csv").write_text(f"file,best\n{name},2\n")
    problem = quboard.read("maxcut", tmp_path / "path.txt.xz")
    assert quboard.bench(problem, best=tmp_path / "best.csv").summaries[0].reference == 2
