"""Which view shows which kind of result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from quboard.report import answers, bench, comparison, diagnoses, experiments, samples
from quboard.report.words import View
from quboard.runs.result import Result
from quboard.studies.analysis import SampleResult, Study
from quboard.studies.audit import Audit
from quboard.studies.bench.benchmark import Benchmark
from quboard.studies.compare import Comparison
from quboard.studies.count import Count
from quboard.studies.diff import Diff
from quboard.studies.embed import Embeddings
from quboard.studies.explain import Explanation
from quboard.studies.solvers import SolverList
from quboard.studies.tuning import Tuning
from quboard.studies.verify import Verification

_VIEWS: dict[type, Callable[[Any], View]] = {
    Result: answers.result,
    Comparison: comparison.comparison,
    Benchmark: bench.benchmark,
    Verification: answers.verification,
    SolverList: answers.solver_list,
    Count: answers.count,
    SampleResult: samples.sample_result,
    Study: samples.study,
    Embeddings: experiments.embeddings,
    Tuning: experiments.tuning,
    Diff: diagnoses.diff,
    Explanation: diagnoses.explanation,
    Audit: experiments.audit,
}


def view_of(result: object) -> View:
    return _VIEWS[type(result)](result)
