"""One small model in each of the formats, and what it means."""

import json

from model_files import INF

BINARY = (0, 1, True)
LP = """\\ A comment
Maximize
 gain: 3 x + 2 y - z + [ 4 x * y - 2 y ^ 2 ] / 2 + 10
Subject To
 room: 1.1 <= x + 2 y <= 3.3
 link: y - 0.5 z >= -2
Bounds
 -3 <= y <= 5
 z free
General
 y
Binary
 x
End
"""
MPS = """NAME sample
OBJSENSE
 MAX
ROWS
 N gain
 L room
 G link
COLUMNS
 M 'MARKER' 'INTORG'
 x gain 3 room 1
 y gain 2 room 2
 y link 1
 M 'MARKER' 'INTEND'
 z gain -1 link -0.5
RHS
 RHS gain -10 room 3.3
 RHS link -2
RANGES
 RNG room 2.2
BOUNDS
 LO BND y -3
 UP BND y 5
 FR BND z
QUADOBJ
 x y 2
 y y -2
ENDATA
"""
QPLIB = """! A comment
sample
QGL
maximize
3 # variables
2 # constraints
2 # products
2 1 4.0
2 2 -2.0
3.0 # default cost
2
2 2.0
3 -1.0
10.0 # constant
4 # entries
1 1 1.0
1 2 2.0
2 2 1.0
2 3 -0.5
1.0E+19 # infinity
1.1 # left sides
1
2 -2.0
1.0E+19 # right sides
1
1 3.3
-1.0E+19 # lower bounds
1
2 -3.0
1.0E+19 # upper bounds
1
2 5.0
0 # types
2
1 2
2 1
0.0 # start
0
0.0
0
0.0
0
3 # names
1 x
2 y
3 z
2
1 room
2 link
"""


def terms(**coefficients):
    return [{"coefficient": c, "variable": name} for name, c in coefficients.items()]


def affine(constant=0, **coefficients):
    return {"type": "ScalarAffineFunction", "terms": terms(**coefficients), "constant": constant}


def domain(name, kind, **fields):
    return {"function": {"type": "Variable", "name": name}, "set": {"type": kind, **fields}}


def mof(*more):
    products = [
        {"coefficient": 2, "variable_1": "x", "variable_2": "y"},
        {"coefficient": -2, "variable_1": "y", "variable_2": "y"},
    ]
    objective = {
        "type": "ScalarQuadraticFunction",
        "affine_terms": terms(x=3, y=2, z=-1),
        "quadratic_terms": products,
        "constant": 10,
    }
    room = {"type": "Interval", "lower": 1.2, "upper": 3.4}
    link = {"type": "GreaterThan", "lower": -2}
    constraints = [
        {"name": "room", "function": affine(0.1, x=1, y=2), "set": room},
        {"name": "link", "function": affine(y=1, z=-0.5), "set": link},
        domain("x", "ZeroOne"),
        domain("y", "Integer"),
        domain("y", "GreaterThan", lower=-3),
        domain("y", "LessThan", upper=5),
    ]
    record = {
        "version": {"major": 1, "minor": 7},
        "variables": [{"name": name} for name in "xyz"],
        "objective": {"sense": "max", "function": objective},
        "constraints": [*constraints, *more],
    }
    return json.dumps(record, indent=1)


SAMPLES = {"lp": LP, "mps": MPS, "qplib": QPLIB, "mof": mof()}
MEANT = {
    "domains": {"x": BINARY, "y": (-3, 5, True), "z": (-INF, INF, False)},
    "rows": {"room": ({"x": 1, "y": 2}, 1.1, 3.3), "link": ({"y": 1, "z": -0.5}, -2, INF)},
    "costs": {"x": 3, "y": 2, "z": -1},
    "products": {("x", "y"): 2, ("y", "y"): -1},
    "constant": 10,
    "maximise": True,
}


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def lp(old, new):
    return changed(LP, old, new)


def mps(old, new):
    return changed(MPS, old, new)
