"""What the tests of qubo, maxcut and qap share."""

import contextlib
import io
import itertools
import json
import pickle

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from quboard.errors import InputError

fuzzing = settings(
    max_examples=300,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

_PIECES = [
    *'0123,;\t "#-.{}[]%\r\x00é',
    *("\n", "\n\n", "1e999", "nan", "99999999999", "1,5", "\ufeff", "p qubo ", "c ", "source"),
]


def saved(folder, content, name="input.txt"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


@st.composite
def damaged(draw, samples):
    """One of the samples, with some stretches cut out and some pieces put in."""
    data = draw(st.sampled_from(samples))
    data = data if isinstance(data, bytes) else data.encode()
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 0, 1, 1, 2, 5, 1000]))
        piece = draw(st.sampled_from(["", *_PIECES]).map(str.encode) | st.binary(max_size=1))
        data = data[:start] + piece + data[end:]
    return data


def assert_read_or_refused(read):
    """A reader gives a problem whose model agrees with it, or a message of one line."""
    problem = None
    with contextlib.suppress(InputError), _one_line_errors():
        problem = read()
    if problem is not None and problem.variable_count < 1000:
        point = np.ones(problem.variable_count)
        if problem.kind == "qap":
            point = np.eye(problem.n).ravel()
        assert problem.objective(problem.decode(point)) == problem.model().objective.value(point)


@contextlib.contextmanager
def _one_line_errors():
    try:
        yield
    except InputError as error:
        assert str(error).isprintable()
        raise


def values_at_every_point(problem):
    """Each solution with its objective, which the problem and its model must agree on."""
    model = problem.model()
    assert model.nonzeros <= problem.nonzeros
    for bits in itertools.product((0, 1), repeat=problem.variable_count):
        point = np.array(bits)
        solution = problem.decode(point)
        assert problem.violations(solution) == []
        assert problem.encode(solution).tolist() == list(bits)
        assert model.objective.value(point) == problem.objective(solution)
        yield solution, problem.objective(solution)


def copies(problem):
    """The problem as it comes back from a stored file and from a worker."""
    stored = type(problem).from_record(json.loads(json.dumps(problem.record())))
    return stored, pickle.loads(pickle.dumps(problem))


def drawn_text(problem, solution):
    """The SVG of a solution's picture, with its text kept as text."""
    import matplotlib
    from matplotlib.figure import Figure

    figure, stream = Figure(), io.StringIO()
    problem.draw(figure.subplots(), solution)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(stream, format="svg")
    return stream.getvalue()
