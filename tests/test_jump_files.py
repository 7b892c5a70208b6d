"""Files that real JuMP wrote, read with no Julia."""

import csv
import re

import pytest
import quboard
from support import DATA

FOLDER = DATA / "jump"
with (FOLDER / "answers.csv").open() as table:
    OPTIMA = {row["file"]: float(row["optimum"]) for row in csv.DictReader(table)}


@pytest.mark.parametrize("name", [name for name in OPTIMA if not name.endswith(".jl")])
def test_the_optimum_is_jumps(name):
    result = quboard.solve(quboard.read("model", FOLDER / name), "highs")
    assert (result.status, result.objective) == ("solved", pytest.approx(OPTIMA[name]))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("indicator", "(?i)indicator"), ("sos", "SOS"), ("quadratic-constraint", "(?i)quadratic")],
)
def test_what_is_not_supported_is_refused_by_name(name, cause):
    with pytest.raises(quboard.InputError) as refused:
        quboard.read("model", FOLDER / f"{name}.mof.json")
    assert re.search(cause, str(refused.value).rpartition(".mof.json")[2])
