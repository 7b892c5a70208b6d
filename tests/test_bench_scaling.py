"""Scaling statistics on data whose truth is known, and their figures."""

import csv
import math

import numpy as np
import pytest
import quboard
from bench_support import pick_one, script
from matplotlib.figure import Figure
from quboard import InputError
from quboard.report.bench_charts import pens_of
from quboard.report.bench_scaling_charts import draw_scaling
from quboard.studies.bench import quantiles
from quboard.studies.bench.instances import Instance, ReferenceValue
from quboard.studies.bench.quantiles import Attempts, percentile_interval, quantile, resampled

LN_100 = math.log(100)


def restarted(rng, truth, runs, length=0.1):
    """Runs of one length, of which 99% confidence needs ``truth`` seconds."""
    return Attempts(np.full(runs, length), rng.random(runs) < 1 - 0.01 ** (length / truth))


def memoryless(rng, truth, runs, limit=math.inf):
    times = rng.exponential(truth / LN_100, runs)
    return Attempts(np.minimum(times, limit), times <= limit)


def cut_off(rng, truth, runs):
    return memoryless(rng, truth, runs, limit=0.2)


SOLVERS = [restarted, memoryless, cut_off]


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_time_to_solution_tends_to_the_true_one(solver):
    attempts = solver(np.random.default_rng(0), 2.5, 50_000)
    assert quantiles.seconds_to_solution(attempts) == pytest.approx([2.5, 2.5], rel=0.03)


def test_a_run_that_always_succeeds_takes_its_own_time_and_one_that_never_does_is_censored():
    seconds = np.full(10, 0.5)
    assert quantiles.seconds_to_solution(Attempts(seconds, seconds > 0)).tolist() == [0.5, 0.5]
    least, most = quantiles.seconds_to_solution(Attempts(seconds, seconds < 0))
    # At that time to solution, five seconds pass without a success in 2.5% of studies.
    assert 0.01 ** (5 / least) == pytest.approx(0.025) and most == math.inf


def test_misses_that_end_early_do_not_make_a_solver_fast():
    attempts = Attempts(np.array([0.1, 2.0]), np.array([False, True]))
    assert quantiles.seconds_to_solution(attempts)[1] == pytest.approx(2 * math.log2(100))


@pytest.mark.parametrize("instances", [1, 10])
@pytest.mark.parametrize("solver", SOLVERS)
def test_the_intervals_cover_the_true_median_and_exponent(monkeypatch, solver, instances):
    monkeypatch.setattr(quantiles, "_REPLICATES", 200)
    rng, sizes, covered, widths = np.random.default_rng(1), np.array([0.0, 1, 2]), [], []
    for study in range(100):
        truths = 0.3 * 2 ** (0.5 * sizes[:, None] + rng.normal(0, instances > 1, (3, instances)))
        runs = [[solver(rng, truth, 20) for truth in row] for row in truths]
        medians = [quantile(resampled(row, 3 * study + k), 0.5) for k, row in enumerate(runs)]
        low, high = percentile_interval(medians[2])
        least, most = percentile_interval(quantiles.slopes(sizes, np.log2(np.stack(medians, -1))))
        covered.append((low <= 0.6 <= (high or math.inf), least <= 0.5 <= (most or math.inf)))
        widths.append((most or math.inf) - least)
    assert min(np.mean(covered, axis=0)) >= 0.9 and np.median(widths) < 1.6


@pytest.fixture
def study_of(monkeypatch):
    """A study in which ``run(size, number, trial)`` gives each run's seconds and its success."""

    def make(run, sizes, instances=1, family="toy", seeds=4, **keywords):
        def outcome(trial):
            seconds, reached = run(trial.instance.size, numbers[trial.instance.problem], trial)
            return {"value": 1 if reached else 2, "seconds": seconds, "versions": {"quboard": "9"}}

        best, numbers, problems = ReferenceValue.typed(1, "best known"), {}, []
        for size in sizes:
            for number in range(instances):
                problem = pick_one(1, 2 + size, 2 + number, name=f"{size}-{number}")
                numbers[problem] = number
                problems.append(Instance("", problem, best, family, size))
        script(monkeypatch, outcome)
        return quboard.bench(problems, keywords.pop("solvers", "ocean-sa"), seeds=seeds, **keywords)

    return make


@pytest.mark.parametrize(
    ("law", "seconds", "exponent"),
    [("exponential", lambda n: 2 ** (0.25 * n), 0.25), ("power", lambda n: n**2.5, 2.5)],
)
def test_a_known_law_is_found(study_of, law, seconds, exponent):
    study = study_of(lambda n, k, _: (0.01 * seconds(n) * 2 ** (k - 2), True), [8, 12, 20], 5)
    (scaling,) = study.scaling
    fit = min(scaling.fits, key=lambda each: each.residual)
    assert (fit.law, fit.exponent, fit.factor) == (law, *map(pytest.approx, (exponent, 0.01)))
    assert fit.low < exponent < fit.high
    at_8 = [point.seconds / seconds(8) for point in scaling.points if point.size == 8]
    assert at_8 == pytest.approx([0.005, 0.01, 0.02])
    assert study.to_json()["scaling"][0]["fits"][0]["solver"] == "ocean-sa"
    draw_scaling(axes := Figure().subplots(), scaling, pens_of(study))
    assert axes.get_xscale() == ("log" if law == "power" else "linear")
    assert axes.lines[0].get_ydata() == pytest.approx([0.01 * seconds(8), 0.01 * seconds(20)])


def test_instances_that_never_succeed_rank_last_and_are_not_dropped(study_of):
    unsolved = {1: 0, 2: 2, 3: 3}
    study = study_of(lambda n, k, _: (n * (k + 1.0), k >= unsolved[n]), unsolved, 5)
    (scaling,) = study.scaling
    first, second, third = scaling.medians("ocean-sa")
    assert [first.seconds, second.seconds, third.seconds] == [3, 10, None]
    assert (second.censored, second.high) == (2, None) and third.low > 9
    assert {(fit.greatest_size, fit.high) for fit in scaling.fits} == {(2, None)}
    assert "at size 3, ocean-sa reached the target on half" in " ".join(str(study).split())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_single_runs_give_no_interval(study_of):
    (scaling,) = study_of(lambda n, *_: (float(n), True), [1, 2, 4], seeds=1).scaling
    assert {(each.low, each.high) for each in (*scaling.points, *scaling.fits)} == {(None, None)}


def valley(size, _, trial):
    """The best effort is the size, and there the time is the size too."""
    sweeps = trial.entrant.settings["sweeps"]
    return size * max(sweeps / size, size / sweeps), True


def test_the_best_effort_is_found_for_each_size(study_of):
    study = study_of(valley, [10, 100], effort={"sweeps": [1, 10, 100, 1000]})
    (scaling,) = study.scaling
    best = [(p.best_effort, p.at_edge, p.seconds) for p in scaling.medians("ocean-sa@best")]
    assert best == [(10, False, 10), (100, False, 100)] and "edge" not in str(study)
    assert (scaling.fits[-1].solver, scaling.fits[-1].exponent) == (
        "ocean-sa@best",
        pytest.approx(1),
    )


@pytest.mark.parametrize(("efforts", "size"), [([100, 1000], "10, 100"), ([1, 10, 30], "100")])
def test_a_best_effort_at_the_edge_is_warned_of(study_of, efforts, size):
    solvers = {
        f"s{each}": ("ocean-sa", {"sweeps": each, "reads": 3000 // each}) for each in efforts
    }
    text = " ".join(str(study_of(valley, [10, 100], solvers=solvers)).split())
    assert f"at size {size}, the best sweeps of ocean-sa is at the edge" in text


def test_labels_that_differ_in_their_reads_each_have_a_best_effort(study_of):
    solvers = {"few": ("ocean-sa", {"reads": 1}), "many": ("ocean-sa", {"reads": 9})}
    (scaling,) = study_of(valley, [10], solvers=solvers, effort={"sweeps": [1, 10]}).scaling
    assert scaling.solvers == ["few@best", "many@best"]


def test_an_effort_that_never_succeeds_does_not_widen_the_interval_of_the_best(study_of):
    def run(size, _, trial):
        sweeps = trial.entrant.settings["sweeps"]
        return float(sweeps), sweeps > 1

    (scaling,) = study_of(run, [1], effort={"sweeps": [1, 100, 1000]}).scaling
    (best,) = scaling.medians("ocean-sa@best")
    assert (best.low, best.seconds, best.high) == (100, 100, 100)


def test_an_effort_goes_to_the_solvers_that_take_it(study_of):
    def labels(**keywords):
        study = study_of(lambda *_: (1.0, True), [1], solvers=["highs", "ocean-sa"], **keywords)
        return [each.label for each in study.entrants]

    assert labels(effort={"sweeps": np.array([30, 4])}) == ["highs", "ocean-sa@4", "ocean-sa@30"]
    with pytest.raises(InputError, match="its own sweeps"):
        labels(effort={"sweeps": [1, 2]}, sweeps=3)
    with pytest.raises(InputError, match="two or more"):
        labels(effort={"sweeps": [2, 2]})


def test_unrelated_instances_get_no_exponent(monkeypatch):
    script(monkeypatch, lambda _: {"value": 1})
    assert quboard.bench([pick_one(1, 2), pick_one(1, 2, 3)], "highs").scaling == []


def test_a_target_that_is_only_the_best_found_is_warned_of(monkeypatch, tmp_path):
    script(monkeypatch, lambda _: {"value": 1})
    study = quboard.bench(quboard.generate("regular", 4, tmp_path), "highs")
    assert "the target of 1 instance is only the best" in str(study)


def test_a_folder_is_grouped_by_family_and_size(monkeypatch, tmp_path):
    script(monkeypatch, lambda _: {"status": "unknown"})
    quboard.generate("regular", [4, 6], tmp_path, instances=2)
    quboard.generate("lattice", 3, tmp_path, topology="3d")
    points = [p for each in quboard.bench(tmp_path, "highs").scaling for p in each.medians("highs")]
    grouped = [(each.family, each.size, each.instances) for each in points]
    assert grouped == [("regular", 4, 2), ("regular", 6, 2), ("lattice-3d", 3, 1)]
    with pytest.raises(InputError, match="replace an input"):
        quboard.bench(tmp_path, "highs").to_csv(tmp_path / "answers.csv")


def test_the_figures_are_a_column_wide_and_come_with_their_numbers(study_of, tmp_path):
    name = "_$\\frac$ <b>"
    study = study_of(
        valley, [10, 100], family=name, solvers={name: "ocean-sa"}, effort={"sweeps": [10, 100]}
    )
    figures = quboard.figures(study, tmp_path)
    assert list(figures) == ["scaling", "effort", "successes", "profile"]
    for chart, figure in figures.items():
        assert figure.get_figwidth() == 3.375 and name in figure.axes[0].get_title("left")
        pdf = (tmp_path / f"{chart}.pdf").read_bytes()
        assert b"/MediaBox [ 0 0 243 " in pdf and b"/Type3" not in pdf
        assert "<b>" not in (tmp_path / f"{chart}.svg").read_text()
    axes = figures["scaling"].axes[0]
    legend = [text.get_text() for text in axes.get_legend().get_texts()]
    assert legend == [f"{name}@best, b = {math.log2(10) / 90:.3g}", "best effort at an edge"]
    rows = csv.DictReader((tmp_path / "scaling.csv").read_text().splitlines())
    medians = [row for row in rows if (row["solver"], row["quantile"]) == (f"{name}@best", "0.5")]
    numbers = [[float(row["size"]), float(row["seconds"])] for row in medians]
    (drawn,) = (line for line in axes.lines if line.get_marker() == "o" and line.get_ms() < 5)
    assert numbers == drawn.get_xydata().tolist() == [[10, 10], [100, 100]]
    assert medians[0]["quboard"] == "9" and "power" in (tmp_path / "exponents.csv").read_text()
