"""LP, MPS, QPLIB and MathOptFormat files are read as their authors meant them, or refused."""

import contextlib
import csv
import gzip
import io
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import INF, enumerated_optimum, notes_of, parse, view
from model_samples import (
    BINARY,
    LP,
    MEANT,
    MPS,
    QPLIB,
    SAMPLES,
    affine,
    changed,
    domain,
    lp,
    mof,
    mps,
    terms,
)
from quboard import limits
from quboard.errors import InputError, TooLarge
from quboard.formats.models import read_model, reading, words

DATA = Path(__file__).parent / "data"


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
def test_each_format_is_told_by_its_content_however_it_is_saved(tmp_path, monkeypatch, text):
    saved = [text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.strip()]
    for data in [*map(str.encode, saved), gzip.compress(text.encode())]:
        (tmp_path / "模型.txt").write_bytes(data)
        assert view(read_model(tmp_path / "模型.txt")) == MEANT
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert view(read_model("-")) == MEANT


@pytest.mark.parametrize("size", [16, 23, 40])
def test_the_edges_of_blocks_make_no_difference(monkeypatch, size):
    monkeypatch.setattr(words, "_BLOCK_BYTES", size)
    commented = lp("Bounds", "/* " + "a long\n comment " * 9 + "*/\nBounds")
    assert view(parse(commented.replace("\n", "\r\n"))) == MEANT
    assert (
        view(parse(mps("OBJSENSE\n MAX\nROWS", "ROWS").replace("COL", "SENSE MAX\nCOL"))) == MEANT
    )
    with pytest.raises(InputError, match="line 9"):
        parse(lp("z free", "z fre"))


@given(st.lists(st.text("ab\0é", min_size=1, max_size=20), max_size=200))
def test_words_are_numbered_as_a_dictionary_would(given_words):
    found = words.Words.of([" ".join([*given_words, "\n"]).encode()], "m")
    assert found.spelt(found.ids) == given_words
    assert sorted(found.vocabulary) == sorted(set(given_words))


@pytest.mark.parametrize(
    "text",
    [
        lp("3 x + 2 y - z + [ 4 x * y - 2 y ^ 2 ] / 2 + 10", "3x+2y-z+[4x*y-2y^2]/2+1e1"),
        lp("+ [ 4 x * y - 2 y ^ 2 ] / 2 + 10", "- [ y * y - y * x ] + 4 + x * y + 6"),
        lp("gain: 3 x", "3 * x"),
        lp("room: 1.1 <= x + 2 y <= 3.3", "room : 3.3 >= x\n + 2\n y >= 1.1"),
        lp("1.1 <= x + 2 y <= 3.3", "1.2 =< 0.1 + x + 1.9 y + 0.1 y < 3.4"),
        lp("- 0.5 z >= -2", "+ - .5 z =>\n - 2"),
        lp("- 0.5 z >= -2", "− 0.5\N{NO-BREAK SPACE}z ≥ −2"),
        lp("<= 3.3\n link", "<= 3.3 link"),
        lp(" link", "Lazy Constraints\n link"),
        lp("Maximize\n", "MAXIMISE ").replace("Subject To", "s.t.").replace("End", "semi\nEND"),
        lp("Subject To", "such that:").replace("Bounds", "Bounds:"),
        lp("z free", "-Infinity <= z <= +INF\n -7 <= x <= 7"),
        lp("z free", "z >= -1e30 z <= 1e20"),
        lp("-3 <= y <= 5", "5.5 >= y\n y >= -3.9"),
        lp("Bounds", "/* two\nlines */ Bounds \\ of /* all"),
        mps("OBJSENSE\n MAX", "OBJSENSE MAXIMIZE"),
        mps("OBJSENSE\n MAX", "  objsense\nmax"),
        "*SENSE:Maximize\n" + mps("OBJSENSE\n MAX\n", ""),
        mps("OBJSENSE\n MAX\n", "").replace("ENDATA", " OBJSENSE MAX\nENDATA"),
        mps("ROWS\n", "OBJNAME gain\nROWS\n N other\n").replace("y link 1", "y link 1 other 9"),
        mps("L room", "E room").replace("room 2.2", "room -2.2"),
        mps("L room", "G room").replace("room 3.3", "room 1.1"),
        mps("y link 1", "y link 0.7\n y link 0.2 link 0.1 $ a comment"),
        mps("QUADOBJ\n x y 2", "QMATRIX\n x y 2\n y x 2"),
        mps("QUADOBJ\n x y 2", "QMATRIX\n y x 4"),
        mps("QUADOBJ", "QSECTION gain"),
        mps(" G link", "LAZYCONS\n G link"),
        mps(" RHS ", " ").replace(" RNG ", " ").replace(" BND ", " "),
        mps("FR BND z", "MI BND z\n PL BND z 0\n BV BND x 1"),
        mps("\n ", "\n"),
        mps(" ", "\t"),
    ],
)
def test_other_ways_to_write_the_same_model(text):
    assert view(parse(text)) == MEANT


@pytest.mark.parametrize(
    "name", ["end", "bin", "st", "max", "free", "e1", "x#1", "x[a-b,-1]", "x(1.5)", "name", "RHS"]
)
def test_names_that_look_like_something_else(name):
    for text in (LP, MPS):
        assert list(view(parse(re.sub(r"\bx\b", name, text)))["domains"].items()) == [
            (name, BINARY),
            *list(MEANT["domains"].items())[1:],
        ]


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ("", (0, INF, False)),
        (" UP B z 4\n", (0, 4, False)),
        (" UP B z -4\n", (-INF, -4, False)),
        (" LO B z 0\n UP B z -4\n", (0, -4, False)),
        (" FX B z 2.5\n", (2.5, 2.5, False)),
        (" LI B z 2\n", (2, INF, True)),
        (" UI B z 2\n", (0, 2, True)),
        (" BV B z\n", BINARY),
        (" MI B z\n UP B z 1e30\n", (-INF, INF, False)),
    ],
)
def test_mps_bounds(bounds, expected):
    assert view(parse(mps(" FR BND z\n", bounds)))["domains"]["z"] == expected


def test_a_marked_integer_is_binary_only_without_any_bound():
    domains = view(parse(mps(" UP BND y 5\n", "")))["domains"]
    assert (domains["x"], domains["y"]) == (BINARY, (-3, INF, True))


def test_sums_are_exact_at_the_size_of_money():
    row = (
        "0.1 x + 0.2 x + 999999999999.99 y - 999999999999.98 y + 123456789012.3 >= 123456789012.31"
    )
    model = parse(f"min\n 0.1 + 0.2 + 0.7 x + 0.1 x\nst\n {row}\nend")
    assert view(model)["rows"] == {"R1": ({"x": 0.3, "y": 0.01}, 0.01, INF)}
    assert (model.objective.constant, model.objective.linear[0]) == (Fraction(3, 10), 0.8)


def test_what_is_left_out_or_renamed_is_noted():
    assert notes_of(parse, LP) == notes_of(parse, MPS) == []
    assert "spare is left out" in notes_of(parse, mps(" L room", " N spare\n L room"))[0]
    assert "Generl is declared" in notes_of(parse, lp("End", "Generl\nEnd"))[0]
    twice = lp("link", "room")
    assert parse(twice).row_names() == ["room", "room#2"]
    assert "share a name" in notes_of(parse, twice)[0]
    assert "minimisation" in notes_of(read_model, DATA / "writers" / "glpsol.mps")[0]


def fault_answers():
    with (DATA / "faults" / "answers.csv").open() as file:
        rows = list(csv.DictReader(file))
    kinds = ("reading", "writing", "quadratic", "integer")
    return [(row["file"], row["right"].split()[0]) for row in rows if row["kind"] in kinds]


@pytest.mark.parametrize(("name", "right"), fault_answers())
def test_the_faults_have_their_right_optima(name, right):
    model = read_model(DATA / "faults" / name)
    assert model.variables.integer.all()
    assert enumerated_optimum(model) == Fraction(right)


def test_lazy_rows_and_names_with_blanks():
    assert read_model(DATA / "faults" / "gurobi-lazy-rows.mps").row_names() == ["R0", "R1"]
    fixed = read_model(DATA / "faults" / "fixed-with-spaces.mps")
    assert view(fixed)["rows"] == {"ROW A": ({"X 1": 1, "X 2": 1}, -INF, 1)}


WRITTEN = sorted(path.name for path in (DATA / "writers").glob("*.[lm]p*"))


@pytest.mark.parametrize("name", WRITTEN)
def test_what_other_programs_write(name):
    """The model is in writers/write.py. Some writers rename, so a cost stands for its variable."""
    parts = view(read_model(DATA / "writers" / name))
    sign = -1 if name == "dimod.lp" else 1
    cost = {variable: sign * parts["costs"][variable] for variable in parts["domains"]}
    assert {cost[variable]: domain for variable, domain in parts["domains"].items()} == {
        3: BINARY,
        5: BINARY,
        2: (-3, 5, True),
        4: (0, INF, True),
        -6: (-INF, 3, False),
    }
    rows = {(): (-INF, 3)} if name == "dimod.lp" else {}
    for entries, lower, upper in parts["rows"].values():
        key = tuple(sorted((cost[variable], c) for variable, c in entries.items()))
        known = rows.get(key, (-INF, INF))
        rows[key] = round(max(lower, known[0]), 13), round(min(upper, known[1]), 13)
    assert rows == {
        ((2, 2), (3, 1)): (1.1, 7.3),
        ((-6, 1), (4, -1)): (-2.5, INF),
        ((3, 1), (4, 1), (5, 1)): (-INF, 4),
        (): (-INF, 3),
    }
    # These files themselves lack the constant, or the sense.
    no_constant = name.startswith(("pulp", "cbc.lp")) or re.match(r"glpsol.*mps", name)
    no_sense = name.startswith(("cbc", "dimod")) or re.match(r"glpsol.*mps", name)
    assert parts["constant"] == (0 if no_constant else 7 * sign)
    assert parts["maximise"] == (not no_sense)


@pytest.mark.parametrize(
    ("objective", "row", "domains"),
    [
        ("+ 2 Constant", "", "Constant <= 1"),
        ("+ 2 Constant", "+ Constant", "Constant = 1"),
        ("+ 2 Constant", "", "Constant = 1\nGeneral\n Constant"),
        ("+ 2 ONE_VAR_CONSTANT", "", "ONE_VAR_CONSTANT = 2"),
        ("", "+ __dummy", ""),
        ("+ Rgroom", "+ Rgroom", "Rgroom <= 2"),
        ("", "+ Rgother", "Rgother <= 2"),
        ("", "+ 2 Rgroom", "Rgroom <= 2"),
        ("", "+ Rgroom", "Rgroom <= 2\nGeneral\n Rgroom"),
        ("+ [ Rgroom ^ 2 ]", "+ Rgroom", "Rgroom <= 2"),
    ],
)
def test_a_real_variable_with_a_helper_s_name_stays(objective, row, domains):
    model = parse(f"min\n x {objective}\nst\n room: x {row} = 3\nbounds\n {domains}\nend")
    assert len(model.variables) == 2 and (model.lower[0], model.upper[0]) == (3, 3)


GUROBI = "\\ LP format - for model browsing. Use MPS format to capture full model detail.\n"


def test_gurobi_s_names_are_whole_words():
    model = parse(GUROBI + "Minimize\n a-b + 3 2x\nSubject To\n my-cap: a-b + 2x <= 3\nEnd")
    assert view(model)["rows"] == {"my-cap": ({"a-b": 1, "2x": 1}, -INF, 3)}


def test_scip_s_row_for_the_products_goes_back_into_the_objective():
    linear = lp("+ [ 4 x * y - 2 y ^ 2 ] / 2", "+ quadobjvar")
    row = " quadobj: -1 quadobjvar + [ +2 x * y -1 y^2 ] >= +0\nBounds\n quadobjvar free"
    text = changed(linear, "Bounds", row)
    assert view(parse(text)) == MEANT
    other_uses = (">= +0", "<= +0"), ("quadobjvar free", ""), ("y^2", "y^2 + x")
    for old, new in (*other_uses, ("+ quadobjvar", "+ 2 quadobjvar")):
        model = parse(changed(text, old, new))
        assert len(model.variables) == 4 and "quadratic constraints" in model.kinds


def test_mathoptformat_vectors_and_parameters():
    entries = [{"output_index": k, "scalar_term": t} for k, t in enumerate(terms(x=1, z=2), 1)]
    function = {"type": "VectorAffineFunction", "terms": entries, "constants": [-1, 4]}
    text = mof(
        {"name": "both", "function": function, "set": {"type": "Nonpositives", "dimension": 2}},
        {
            "function": {"type": "VectorOfVariables", "variables": ["y"]},
            "set": {"type": "Nonnegatives", "dimension": 1},
        },
        domain("z", "Parameter", value=-2.5),
    )
    parts = view(parse(text))
    added = {"both[1]": ({"x": 1}, -INF, 1), "both[2]": ({"z": 2}, -INF, -4)}
    assert parts["rows"] == MEANT["rows"] | added
    assert parts["domains"] == {"x": BINARY, "y": (0, 5, True), "z": (-2.5, -2.5, False)}


REFUSED = [
    ("", "is empty"),
    ("hello\n", "neither MPS"),
    ("# ObjectiveOffset 3\n2 1\n1 2 5\n", "Read it as qubo"),
    (LP.encode("utf-16"), "not UTF-8"),
    (lp("link", "länk").encode("latin-1"), "line 6: this is not UTF-8"),
    (lp("Bounds", " s: S1:: y:1 z:2\nBounds"), "line 7: .* SOS"),
    (lp("End", "General Constraints\n g: z = MAX ( x , y )\nEnd"), "general constraints"),
    (lp("Maximize", "Maximize multi-objectives"), "line 2: .* several objectives"),
    (lp("Subject To", "Minimize\n x\nSubject To"), "line 4: an objective must come first"),
    (lp("Subject To\n", ""), "line 4: room: cannot be part of the objective"),
    (lp("x * y", "x * y * z"), "line 3: .* products of two"),
    (lp("y ^ 2", "y ^ 3"), "line 3: .* products of two"),
    (lp("] / 2", "] / 4"), "line 3: only / 2"),
    (lp("] / 2", ""), "line 3: the bracket"),
    (lp("+ 2 y - z", "2 y - z"), "line 3: a sign"),
    (lp(">= -2", ">= z"), "line 6: this constraint does not end"),
    (lp(">= -2", ">= 2 + z\n + x <= 1"), "line 6: this constraint does not end"),
    (lp("<= 3.3", ">= 3.3"), "line 5: the two comparisons"),
    (lp("0.5 z", "0,5 z"), "line 6: .*comma"),
    (lp("0.5 z", "1,000z"), "line 6: .*comma"),
    (lp("0.5 z", "z/2"), "line 6: LP has no parentheses or division, so z/2"),
    (lp("0.5 z", "2(z + x)"), r"line 6: LP has no parentheses or division, so \(z"),
    ("min.lp\n" + LP, "line 1: min.lp is no heading"),
    (lp("0.5 z", "1e15 z"), "line 6: 1e15 is not below"),
    (lp("0.5 z", "inf z"), "line 6: inf is not below"),
    (lp("- 0.5 z", "+ 9e14 z + 9e14 z"), "add up to"),
    (lp(">= -2", ">= 1e30"), "link is required to be infinite"),
    (lp("<= 5", "<= 1e16"), "line 8: 1e16 is not below"),
    (lp("z free", "2 z <= 4"), "line 9: 2 is not part of a bound"),
    (lp("Binary\n x", "Binary\n x-1"), "line 13: -1 stands in a list"),
    (lp("Binary\n x", "Binary\n x, z"), "line 13: .*comma"),
    (LP + " x <= 1\n", "line 15: x stands after End"),
    (lp("End", "\\ quboard-names {\nEnd"), "damaged quboard-names"),
    (GUROBI + lp("Binary\n x", "Binary\n x x"), "two variables are called x"),
    (mps("MAX", "UP"), "line 3: UP is not a sense"),
    (mps("ROWS", "OBJSENSE MIN\nROWS"), "both senses"),
    (mps("ROWS", "OBJNAME room\nROWS"), "room is not of type N"),
    (mps("G link", "G room"), "two rows are called room"),
    (mps("G link", "X link"), "line 7: X is no type of row"),
    (mps("z gain", "y gain"), "line 14: y stands both inside and outside"),
    (mps("y link 1", "y lonk 1"), "line 12: the row lonk is not in ROWS"),
    (mps("y link 1", "y link 1,5"), "line 12: 1,5 is not a number"),
    (mps("y link 1", "y link nan"), "line 12: nan is not a number"),
    (mps("y link 1", "y link"), "line 12: a line of COLUMNS"),
    (mps("RHS link -2", "RHS link -2\n OTHER link 4"), "link gets two values"),
    (mps("UP BND y 5", "UP BND y 5\n UP OTHER y 4"), "y is bounded in two sets"),
    (mps("FR BND z", "FR BND w"), "line 23: the column w"),
    (mps("QUADOBJ", "WHATEVER"), "line 24: WHATEVER"),
    (MPS + "QUADOBJ\n x x 1\n", "line 28: QUADOBJ stands after ENDATA"),
    (changed(QPLIB, "2 3 -0.5", "2 4 -0.5"), "line 19: 4 is not a whole number from 1 to 3"),
    (changed(QPLIB, "4 # entries", "5"), "line 20: this line should hold 3"),
    (changed(QPLIB, "3 z", "3 y"), "two variables called y"),
    ('{"x": 1}', "not MathOptFormat"),
    (changed(mof(), '"major": 1', '"major": 2'), "version 1"),
    (changed(mof(), "-0.5", '"half"'), r"constraint 2 \(link\): half is not a number"),
    (mof(domain("w", "Integer")), "constraint 7: w is not among"),
    (mof({"function": affine(x=1), "set": {"type": "Integer"}}), "7: .* set Integer"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_nothing_is_ignored(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
def test_a_file_cut_short_anywhere_is_refused(text):
    # QPLIB has no closing word, so a cut within its last name cannot show.
    for end in range(len(text.strip().removesuffix("ink"))):
        with pytest.raises(InputError):
            parse(text[:end])


@pytest.mark.parametrize(
    ("reader", "text", "nonzeros"),
    [
        ("lp", LP, 6),
        ("lp", lp("x + 2 y", "x+2y").replace("y - 0.5 z", "-y-5e-1z"), 6),
        ("mps", MPS, 6),
        ("mof", mof(), 6),
    ],
)
def test_a_file_past_the_limit_is_refused_unread(monkeypatch, reader, text, nonzeros):
    monkeypatch.setattr(limits, "NONZEROS", nonzeros)
    assert parse(text).nonzeros == nonzeros
    monkeypatch.setattr(limits, "NONZEROS", nonzeros - 1)
    monkeypatch.delattr(reading, f"read_{reader}")
    with pytest.raises(TooLarge, match="past the limit"):
        parse(text)


def test_a_qplib_file_that_announces_too_much_is_refused():
    for old in ("3 # variables", "4 # entries"):
        with pytest.raises(TooLarge):
            parse(changed(QPLIB, old, "99999999999"))


PIECES = sorted({piece for text in SAMPLES.values() for piece in text.split()})
PIECES += ["", "\n", "1e30", "-inf", "nan", "null", "[]", "{}", ":", "$", "/*", "é", "\0", "1e-400"]


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
@given(data=st.data())
def test_a_damaged_file_is_refused_or_gives_a_sound_model(text, data):
    pieces = re.split(r"(\s+)", text)
    for _ in range(data.draw(st.integers(1, 4))):
        place = data.draw(st.integers(0, len(pieces) - 1))
        pieces[place : place + data.draw(st.integers(0, 4))] = [data.draw(st.sampled_from(PIECES))]
        pieces.append("")
    with contextlib.suppress(InputError):
        model = parse("".join(pieces))
        assert model.matrix.shape == (
            len(set(model.row_names())),
            len(set(model.variables.names())),
        )
        for numbers in (model.matrix.data, model.objective.linear, model.objective.products):
            assert (np.abs(numbers) < 1e15).all()
        assert (model.lower < INF).all() and (model.variables.upper > -INF).all()
