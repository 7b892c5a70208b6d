"""``anneal`` is a search of the model or a sampler of its QUBO, and every result says which."""

import pytest
import quboard
from quboard import Queens
from support import knapsack, planted_assignment

SEARCH, SAMPLER = "search of the model", "sampler of the QUBO"


@pytest.mark.parametrize(
    ("options", "ran"),
    [
        ({}, SEARCH),
        ({"moves": "auto"}, SEARCH),
        ({"moves": "single"}, SAMPLER),
        ({"reads": 5}, SAMPLER),
        ({"sweeps": 50}, SAMPLER),
    ],
)
def test_only_an_option_that_concerns_reads_asks_for_them(options, ran):
    result = quboard.solve(knapsack(), "anneal", **options)
    info = result.to_json()["info"]
    assert info["ran"] == ran and ran in str(result)
    assert info["found_by"] == "enumeration" if ran == SEARCH else info["moves"]


def test_the_default_moves_leave_an_assignment_to_its_own_search():
    problem, optimum = planted_assignment()
    result = quboard.solve(problem, "anneal", moves="auto", target=optimum)
    assert result.info["ran"] == SEARCH and "memetic" in result.info["found_by"]


def test_compare_and_sample_say_it():
    compared = quboard.compare(knapsack(), ["highs", "anneal"])
    assert f"anneal: {SEARCH} (enumeration)" in str(compared)
    assert f"anneal: {SAMPLER} (structured" in str(quboard.compare(Queens(5), ["anneal"]))
    sampled = quboard.sample(knapsack(), reads=5)
    assert sampled.to_json()["info"]["ran"] == SAMPLER and SAMPLER in str(sampled)


def test_bench_says_it_under_each_table():
    printed = " ".join(str(quboard.bench([knapsack(), Queens(5)], ["anneal"], seeds=1)).split())
    assert printed.count(f"{SEARCH} (enumeration)") == printed.count(f"{SAMPLER} (struct") == 2


def test_tune_says_it():
    tuning = quboard.tune(Queens(5), "anneal", trials=2, reads=10)
    assert f"start: {SAMPLER} (structured" in str(tuning)
    assert tuning.to_json()["default"]["moves"].startswith("structured")
