"""What a new user reads: lines that fit a terminal, and messages that say what to do."""

from dataclasses import replace

import pytest
import quboard
from quboard.errors import unknown_name
from quboard.report.comparison import comparison
from quboard.report.terminal import as_text
from quboard.studies.checks import Skipped
from support import knapsack, refusal, run


def widest(result):
    return max(map(len, str(result).splitlines()))


def test_a_slow_start_up_has_a_line_of_its_own():
    result = replace(quboard.solve(quboard.Queens(8, pins=[(1, 2)]), "highs"), startup_seconds=42.5)
    assert "42.50 s of start-up, not counted" in str(result).splitlines()
    assert widest(result) <= 80


def test_compare_fits_the_width_however_many_solvers_it_names():
    compared = quboard.compare(knapsack(), ["highs", "pyomo-highs"])
    wordy = replace(compared.checks[0], detail="23 is proved best by " + "a-solver, " * 12)
    names = [f"solver-{k}" for k in range(12)]
    skipped = [Skipped(name, "it is absent") for name in names]
    shown = str(replace(compared, checks=[wordy], skipped=skipped))
    assert widest(shown) <= 80 and shown.count("a-solver") == 12
    assert "solver-3, solver-4 and 7 more\n" in shown


def test_the_reasons_for_leaving_solvers_out_fit_the_width():
    compared = quboard.compare(quboard.Queens(4), ["search"])
    why = "it costs money, so it runs only when named"
    skipped = [Skipped(name, why) for name in ("dwave-qpu", "dwave-hybrid", "dwave-cqm")]
    shown = as_text(comparison(replace(compared, skipped=skipped), reasons=True))
    assert widest(shown) <= 80 and shown.count(why) == 1


def test_the_simulated_chip_and_the_list_of_solvers_fit_the_width():
    sampled = quboard.sample(quboard.Queens(4), "dwave-sim", reads=10)
    assert "not a quantum chip" in str(sampled) and widest(sampled) <= 80
    assert widest(quboard.solvers()) <= 80


@pytest.mark.parametrize(
    ("problem", "formulation", "said"),
    [
        (quboard.Queens(4), "reward", "Every weight above 0.5 is safe, and 0.5 itself is not."),
        (quboard.Queens(4), "lines", "Every weight above 0 is safe."),
        ({("a", "b"): 1}, None, "there is no weight to choose."),
    ],
)
def test_audit_says_which_weights_are_safe(problem, formulation, said):
    assert said in str(quboard.audit(problem, formulation=formulation))


def test_export_describes_its_file_within_the_width(tmp_path):
    done = run("export", "queens", 8, "--format", "qubo", "-o", "q.json", cwd=tmp_path)
    assert done.stderr.startswith("Wrote q.json\n") and "728" in done.stderr
    assert widest(done.stderr) <= 80


def test_a_name_in_the_wrong_case_is_suggested_and_a_long_list_is_counted():
    message = str(unknown_name("solver", "HiGHS", ["highs", *map(str, range(29))]))
    assert "Did you mean highs?" in message and message.endswith("23 and 5 more.")


def test_a_file_without_its_kind_gets_an_example():
    assert "model plan.lp" in refusal(run("solve", "roster.lp"))


def test_the_wrong_kind_of_solver_is_told_the_right_kind():
    with pytest.raises(quboard.InputError, match="needs a sampler"):
        quboard.sample(quboard.Queens(4), "highs")
