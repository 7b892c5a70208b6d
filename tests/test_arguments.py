"""Every public function refuses a bad argument with an InputError, in Python's words."""

import inspect
import pickle
import re

import dimod
import numpy as np
import pandas as pd
import pytest
import quboard
from matplotlib.figure import Figure
from quboard.api.keywords import in_keywords
from support import DATA, knapsack, run

FUNCTIONS = [name for name in quboard.__all__ if inspect.isfunction(getattr(quboard, name))]
BOARD, QUBO = quboard.Queens(4), {("a", "a"): -1, ("a", "b"): 2}
NEVER_RIGHT = [object(), [object()], {"a": object()}, b"bytes", np.zeros((2, 2, 2)), len]
SELDOM_RIGHT = [
    "nonsense",
    "",
    "a\0b",
    -1,
    1.5,
    float("nan"),
    10**30,
    [],
    {},
    {1: 2},
    [[1, 2], [3]],
]
# Any text is an address or a chip's name, which a test must not try to reach.
OUTSIDE = ("scheduler", "chip")
FLAG = re.compile(r"--[a-z]")


@pytest.fixture(scope="module")
def made():
    """A result of each kind that a function takes."""
    return {
        "result": quboard.solve(BOARD, "search"),
        "explanation": quboard.explain(quboard.Queens(4, pins=[(1, 1)]), "highs"),
        "study": quboard.sample(BOARD, "ocean-sa", reads=5),
        "benchmark": quboard.bench([BOARD], ["search"]),
    }


def right_arguments(name, made):
    """Arguments with which the function works, and quickly."""
    by_name = {
        **made,
        **dict.fromkeys(("problem", "puzzle"), BOARD),
        **dict.fromkeys(("first", "second"), knapsack()),
        "problems": [BOARD],
        "formulations": ["lines"],
        "solution": [2, 4, 1, 3],
        "axes": Figure().subplots(),
        "path": "out.png",
        "format": "qubo",
        "kind": "queens",
        "n": 2,
        "folder": "out",
        "expression": quboard.Spin("s"),
    }
    parameters = inspect.signature(getattr(quboard, name)).parameters
    own = {
        "bench": {"solvers": ["search"]},
        "compare": {"solvers": ["search"]},
        "embed": {"topology": "chimera"},
        "figures": {"folder": None},
        "generate": {"family": "sk", "sizes": [3]},
        "load_embedding": {"path": DATA / "embedding-v1-queens-4.json"},
        "read": {"path": 4},
        "sample": {"solver": "ocean-sa", "reads": 2},
        "sample_each": {"solver": "ocean-sa", "reads": 2},
        "sample_from": {"path": np.zeros((1, 16))},
        "solve": {"solver": "search"},
        "tune": {"trials": 1, "reads": 2},
    }
    return {key: by_name[key] for key in parameters if key in by_name} | own.get(name, {})


def refusal(function, arguments):
    """The message with which a call is refused, or None if it goes through."""
    try:
        result = function(**arguments)
        if inspect.isgenerator(result):
            list(result)
    except quboard.InputError as error:
        return str(error)
    except Exception as error:
        return f"--raw {error!r}"
    return None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_bad_argument_is_refused_in_pythons_words(name, made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function, right = getattr(quboard, name), right_arguments(name, made)
    parameters = inspect.signature(function).parameters
    names = [key for key, each in parameters.items() if each.kind is not each.VAR_KEYWORD]
    if "options" in parameters:
        names += ["threads", "reads", "target", "sweeps", "weights", "time_limit", "seed"]
    if "arguments" in parameters:
        names += ["pins", "blocked", "layout", "maximise"]
    faults = []
    for key in dict.fromkeys([*names, "no_such_keyword"]):
        for value in NEVER_RIGHT + SELDOM_RIGHT:
            if (key in OUTSIDE and isinstance(value, str)) or (
                key == "on_solution" and value is len
            ):
                continue
            message = refusal(function, right | {key: value})
            must_refuse = key != "solution" and any(value is each for each in NEVER_RIGHT)
            if FLAG.search(message) if message else must_refuse:
                faults.append(f"{key}={value!r}: {message}")
    assert not faults, "\n".join(faults)


def test_the_right_arguments_are_right(made, tmp_path, monkeypatch):
    """Otherwise the test above would pass on any refusal."""
    monkeypatch.chdir(tmp_path)
    unsuited = {"load_bench", "load_samples", "register", "register_problem", "setup_julia"}
    unsuited.add("setup_kernels")
    for name in set(FUNCTIONS) - unsuited:
        assert refusal(getattr(quboard, name), right_arguments(name, made)) is None, name


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("Raise --time-limit.", "Raise time_limit."),
        ("qubo takes no --Layout.", "qubo takes no Layout."),
        ("To confirm, add --paid-jobs 12.", "To confirm, add paid_jobs=12."),
        ("Give --layout edges or --layout gset.", 'Give layout="edges" or layout="gset".'),
        ("Leave out --encoding and --step.", "Leave out encoding and step."),
        ("such as --step flow=0.5.", 'such as step={"flow": 0.5}.'),
        ("Use smaller weights (--tight-weights), or", "Use smaller weights (tight=True), or"),
        ("Give --save FILE.", "Give save."),
        ("Run: pip install --upgrade gurobipy", "Run: pip install --upgrade gurobipy"),
        ("The constraint a--b is broken.", "The constraint a--b is broken."),
    ],
)
def test_a_flag_becomes_its_keyword(message, in_python):
    assert in_keywords(message) == in_python


def test_a_file_that_is_named_like_a_flag_keeps_its_name():
    with pytest.raises(quboard.InputError, match="Cannot read --old-plan"):
        quboard.read("model", "--old-plan.lp")


def test_the_command_line_keeps_its_flags():
    assert "--tries is 0" in run("embed", "queens", 4, "--tries", 0).stderr
    with pytest.raises(quboard.InputError, match=r"^tries is 0"):
        quboard.embed(BOARD, tries=0)


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(quboard.InputError, match="Did you mean weights"):
        quboard.formulate(BOARD, weight={"all": 2})


def test_a_public_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(quboard.solve)) is quboard.solve


def test_natural_forms_of_an_argument_work(made):
    assert quboard.verify(BOARD, made["result"]).valid
    study = quboard.sample_each(BOARD, "reward", "ocean-sa", reads=2, time_limit=None)
    assert [each.run.qubo.formulation for each in study.runs] == ["reward"]
    compared = quboard.compare(BOARD, {"search", "highs"})
    assert [each.solver for each in compared.results] == ["highs", "search"]


READS = dimod.SampleSet.from_samples([{"b": 0, "a": 1}, {"b": 1, "a": 1}], "BINARY", [-1, 1])


@pytest.mark.parametrize(
    "reads",
    [
        READS,
        READS.change_vartype("SPIN", inplace=False),
        READS.to_pandas_dataframe(),
        pd.DataFrame({"b": [0, 1], "a": [1, 1]}),
        [{"b": 0, "a": 1}, {"a": 1, "b": 1}],
        np.array([[1, 0], [1, 1]]),
        [[1, -1], [1, 1]],
    ],
    ids=lambda reads: type(reads).__name__,
)
def test_reads_in_memory_are_analysed(reads, tmp_path):
    result = quboard.sample_from(QUBO, reads, save=tmp_path / "reads.json")
    assert result.energies == [(-1, 1), (1, 1)] and result.best.solution == {"a": 1, "b": 0}
    assert str(quboard.load_samples(tmp_path / "reads.json").runs[0]) == str(result)


def test_reads_of_another_model_are_refused():
    with pytest.raises(quboard.InputError, match="lacks the QUBO's variable 'c'"):
        quboard.sample_from({("a", "c"): 1}, READS)
    with pytest.raises(quboard.InputError, match="are not those of this QUBO"):
        quboard.sample_from({("a", "b"): 5}, READS)


def test_each_kind_of_result_is_plotted(made, tmp_path):
    others = quboard.compare(BOARD, ["search"]), quboard.Study([made["study"]] * 2)
    for number, result in enumerate([*made.values(), *others]):
        quboard.plot(result, tmp_path / f"{number}.png")
        assert (tmp_path / f"{number}.png").read_bytes().startswith(b"\x89PNG")
    legend = quboard.plot(made["benchmark"]).axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["search"]
    bars = quboard.plot(made["study"]).axes[0].patches
    assert sum(bar.get_height() for bar in bars) == 5
