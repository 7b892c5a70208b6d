"""Pyomo's polynomials, ordered sets, disjunctions and logic, with Pyomo's values as the oracle."""

import io
import itertools
import json
import random

import numpy as np
import pyomo.environ as pyo
import pyomo.kernel as pmo
import pytest
import quboard
from pyomo.gdp import Disjunct, Disjunction
from quboard import InputError
from quboard.formats.model_record import packed
from quboard.problems.registry import as_problem


def printed(model):
    text = io.StringIO()
    model.pprint(text)
    return text.getvalue()


def solved(model, solver="highs"):
    """The result, which is loaded once it is clear that solving has left the model as it was."""
    before, result = printed(model), quboard.solve(model, solver)
    assert printed(model) == before and result.status == "solved"
    assert quboard.verify(model, result.solution).valid
    result.load_into(model)
    return result


def test_polynomials_have_the_values_that_pyomo_gives_them():
    m = pyo.ConcreteModel()
    m.b, m.n = pyo.Var([1, 2], domain=pyo.Binary), pyo.Var(domain=pyo.Integers, bounds=(-2, 2))
    m.f, m.p = pyo.Var(), pyo.Param(initialize=0.25, mutable=True)
    m.f.fix(2)
    m.part = pyo.Expression(expr=m.b[1] + m.n - 0.5)
    m.square = pyo.Constraint(expr=m.n**2 + m.f * m.b[1] * m.b[2] + m.f <= 6)
    m.cube = pyo.Constraint(expr=(-3, m.part**3 / m.f + m.b[2] ** 5, 2))
    goal = -(m.part**m.f * m.n) + m.p * m.b[1] * m.b[2] * m.n * abs(-m.f) + m.n * m.b[1] + 7
    m.goal = pyo.Objective(expr=goal, sense=pyo.maximize)
    problem, values = as_problem(m), []
    assert len({group.kind for group in problem.written.others}) == 3
    for one, two, n in itertools.product((0, 1), (0, 1), range(-2, 3)):
        m.b[1], m.b[2], m.n = one, two, n
        checked = quboard.verify(problem, {"b[1]": one, "b[2]": two, "n": n, "f": 2})
        assert checked.valid == (m.square.slack() >= 0 and m.cube.slack() >= 0)
        assert checked.objective == pyo.value(m.goal)
        values += [checked.objective] * checked.valid
    assert solved(m).objective == max(values) == pyo.value(m.goal)


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        (lambda x: pyo.sin(x[0]), "nonlinear term sin"),
        (lambda x: x[0] / x[1], "no polynomial"),
        (lambda x: x[0] ** 2.5, "no polynomial"),
        (lambda x: x[0] ** -1, "no polynomial"),
        (lambda x: x[0] ** 10**9, "A power"),
        (lambda x: sum(x.values()) ** 4, "Terms to multiply out"),
        (lambda x: 1e14 * (100 * x[0] + 1) ** 3, "not below 1e15"),
    ],
)
def test_what_is_no_usable_polynomial_is_refused(term, cause):
    m = pyo.ConcreteModel()
    m.x = pyo.Var(range(90), bounds=(1, 2))
    m.rule = pyo.Constraint(expr=term(m.x) <= 1)
    with pytest.raises(InputError, match=cause):
        as_problem(m)


@pytest.mark.parametrize(("level", "best"), [(1, 10), (2, 12)])
def test_an_ordered_set_goes_by_its_weights(level, best):
    m = pyo.ConcreteModel()
    m.x = pyo.Var([1, 2, 3], bounds=(0, 2))
    m.set = pyo.SOSConstraint(var=m.x, sos=level, weights={1: 1, 2: 3, 3: 2})
    m.gain = pyo.Objective(expr=5 * m.x[1] + 4 * m.x[2] + m.x[3], sense=pyo.maximize)
    assert solved(m).objective == best


@pytest.mark.parametrize(
    ("how", "cause"),
    [({"sos": 3}, "set is an SOS of type 3"), ({"sos": 2, "weights": {1: 1, 2: 1, 3: 2}}, "equal")],
)
def test_an_unclear_ordered_set_is_refused(how, cause):
    m = pyo.ConcreteModel()
    m.x = pyo.Var([1, 2, 3], bounds=(0, 2))
    m.set = pyo.SOSConstraint(var=m.x, **how)
    with pytest.raises(InputError, match=cause):
        as_problem(m)


POINTS, COSTS = [0, 10, 20, 30, 40], [0, 25, 30.5, 70, 72]


@pytest.mark.parametrize("form", ["SOS2", "CC", "DCC", "INC", "MC", "LOG", "DLOG"])
def test_a_piecewise_cost(form):
    m = pyo.ConcreteModel()
    m.x, m.cost = pyo.Var(bounds=(0, 40)), pyo.Var()
    m.curve = pyo.Piecewise(
        m.cost, m.x, pw_pts=POINTS, f_rule=COSTS, pw_constr_type="EQ", pw_repn=form
    )
    m.demand, m.goal = pyo.Constraint(expr=m.x >= 25), pyo.Objective(expr=m.cost)
    assert (solved(m).objective, m.x.value) == pytest.approx((50.25, 25))


def test_a_kernel_model_with_a_piecewise_cost_and_a_product():
    m = pmo.block()
    m.x, m.cost = pmo.variable(lb=0, ub=40), pmo.variable()
    m.n = pmo.variable(domain=pmo.Integers, lb=0, ub=2)
    m.curve = pmo.piecewise(POINTS, COSTS, input=m.x, output=m.cost, repn="sos2")
    m.demand, m.goal = pmo.constraint(m.n * m.x >= 50), pmo.objective(m.cost + m.n)
    quboard.solve(m, "highs").load_into(m)
    assert (m.n.value, m.x.value, m.cost.value) == pytest.approx((2, 25, 50.25))


def proposition(rng, leaves, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(leaves)
    a, b, c = (proposition(rng, leaves, depth - 1) for _ in range(3))
    counting = rng.choice([pyo.atleast, pyo.atmost, pyo.exactly])(rng.randint(0, 3), a, b, c)
    others = ~a, pyo.land(a, b, c), pyo.lor(a, b), a.implies(b), a.xor(b), a.equivalent_to(b)
    return rng.choice([counting, counting, pyo.lor(a, False), *others])


@pytest.mark.parametrize("seed", range(40))
def test_a_proposition_holds_where_pyomo_says_so(seed):
    m = pyo.ConcreteModel()
    m.y = pyo.BooleanVar(range(4))
    m.rule = pyo.LogicalConstraint(expr=proposition(random.Random(seed), list(m.y.values()), 3))
    problem, true = as_problem(m), 0
    for values in itertools.product((0, 1), repeat=4):
        for k, value in enumerate(values):
            m.y[k] = bool(value)
        solution = {f"y[{k}]": value for k, value in enumerate(values)}
        assert (not problem.violations(solution)) == bool(pyo.value(m.rule.expr))
        true += bool(pyo.value(m.rule.expr))
        # No other values of the added binaries are admitted, so a solver cannot cheat with them.
        point = problem.encode(solution)
        for k in problem.derived.nonzero()[0][:3]:
            assert not problem.model().admits(abs(point - (range(len(point)) == k)))
    if seed < 8 and true:
        assert list(solved(m).solution) == list(solution) and pyo.value(m.rule.expr)


def test_logic_grows_in_proportion_and_may_be_deep():
    m = pyo.ConcreteModel()
    m.y = pyo.BooleanVar(range(600), range(3))
    m.one = pyo.LogicalConstraint(expr=pyo.lor(*(pyo.land(*m.y[k, :]) for k in range(600))))
    odd = m.y[0, 0]
    for k in range(1, 600):
        odd = odd.xor(m.y[k, 0])
    m.odd = pyo.LogicalConstraint(expr=odd)
    problem = as_problem(m)
    assert problem.nonzeros < 20_000
    solution = {y.name: int(index[0] == 0) for index, y in m.y.items()}
    assert problem.violations(solution) == []
    assert problem.violations({**solution, "y[3,0]": 1}) == ["odd is 0, below 1"]


def test_booleans_are_loaded_with_their_binaries_and_may_be_fixed():
    m = pyo.ConcreteModel()
    m.open, m.on = pyo.BooleanVar([1, 2]), pyo.Var(domain=pyo.Binary)
    m.needed = pyo.BooleanVar()
    m.open[1].associate_binary_var(m.on)
    m.rule = pyo.LogicalConstraint(expr=m.needed.implies(m.open[1].xor(m.open[2])))
    m.cost = pyo.Objective(expr=m.on)
    m.needed.fix(True)
    assert solved(m).solution == {"on": 0, "open[2]": 1, "needed": 1}
    assert m.open[1].value is False and m.open[2].value is True
    m.open[1].fix(True)
    assert (solved(m).objective, m.open[2].value) == (1, False)


def test_stored_logic_keeps_its_added_binaries_out_of_a_solution_and_is_checked():
    m = pyo.ConcreteModel()
    m.y = pyo.BooleanVar(range(3))
    m.rule = pyo.LogicalConstraint(expr=m.y[0].xor(m.y[1].land(m.y[2])))
    problem = as_problem(m)
    record = json.loads(json.dumps(problem.record()))
    assert problem.from_record(record).violations({"y[0]": 0, "y[1]": 1, "y[2]": 1}) == []
    record["model"]["others"][0]["fields"]["switch"] = packed(np.array([3, 4]))
    with pytest.raises(ValueError, match="do not add up"):
        problem.from_record(record)


def test_a_comparison_in_a_proposition_is_refused():
    m = pyo.ConcreteModel()
    m.y, m.x = pyo.BooleanVar(), pyo.Var()
    m.rule = pyo.LogicalConstraint(expr=m.y.implies(m.x >= 3))
    with pytest.raises(InputError, match=r"rule has the part 3 <= x.*Disjunct"):
        as_problem(m)


def shop(seed):
    """Three jobs on one machine, where the last either pays a fee or keeps one of two slots."""
    rng, m = random.Random(seed), pyo.ConcreteModel()
    length = [rng.randint(10, 50) / 10 for _ in range(3)]
    m.start, m.fee = pyo.Var(range(3), bounds=(0, 30)), pyo.Var(bounds=(0, 9))
    m.order = Disjunction(
        [(0, 1), (0, 2), (1, 2)],
        rule=lambda m, i, j: [[m.start[a] + length[a] <= m.start[b]] for a, b in ((i, j), (j, i))],
    )
    m.pays, m.slots = Disjunct(), Disjunct()
    m.pays.fee = pyo.Constraint(expr=m.fee >= rng.randint(1, 9))
    m.slots.which = Disjunction(expr=[[m.start[2] == 1.5], [m.start[2] >= 8]])
    m.how = Disjunction(expr=[m.pays, m.slots])
    m.cost = pyo.Objective(expr=m.fee + sum(rng.randint(1, 3) * s for s in m.start.values()))
    return m


@pytest.mark.parametrize("seed", range(4))
def test_nested_disjunctions_agree_with_pyomos_hull(seed):
    m = shop(seed)
    hull = pyo.TransformationFactory("gdp.hull").create_using(m)
    pyo.SolverFactory("highs").solve(hull)
    result = solved(m)
    assert result.objective == pytest.approx(pyo.value(hull.cost))
    assert all(m.find_component(name) is not None for name in result.solution)
    for disjunct in m.component_data_objects(Disjunct, descend_into=(pyo.Block, Disjunct)):
        assert disjunct.indicator_var.value is bool(disjunct.binary_indicator_var.value)
        for row in disjunct.component_data_objects(pyo.Constraint):
            assert row.slack() > -1e-6 or not disjunct.indicator_var.value
    inner = [each.indicator_var.value for each in m.slots.which.disjuncts]
    assert sum(inner) == m.slots.indicator_var.value != m.pays.indicator_var.value


def two_ways(**bounds):
    m = pyo.ConcreteModel()
    m.x, m.way = pyo.Var(**bounds), Disjunct([1, 2])
    m.way[1].low, m.way[2].high = pyo.Constraint(expr=m.x <= 2), pyo.Constraint(expr=m.x >= 50)
    m.either = Disjunction(expr=list(m.way.values()))
    m.gain = pyo.Objective(expr=m.x, sense=pyo.maximize)
    return m


def test_the_big_m_is_proved_and_never_taken_from_a_suffix():
    m = two_ways(domain=pyo.NonNegativeReals)
    m.BigM = pyo.Suffix()
    m.BigM[None] = 60
    with pytest.raises(InputError, match=r"way\[1\].low .* x has no upper bound"):
        quboard.solve(m, "highs")
    m.room = pyo.Constraint(expr=2 * m.x <= 1000)
    assert solved(m).objective == 500


def test_a_settled_disjunct_needs_no_bound():
    m = two_ways()
    m.way[1].indicator_var.fix(True)
    m.way[2].deactivate()
    assert solved(m).objective == 2
    m.way[2].indicator_var.unfix()
    with pytest.raises(InputError, match=r"way\[2\] is deactivated"):
        as_problem(m)


def test_a_disjunct_that_is_fixed_to_false_constrains_nothing():
    m = two_ways(bounds=(0, 60))
    m.way[1].indicator_var.fix(False)
    assert solved(m).objective == 60


def test_a_proposition_holds_only_in_its_disjunct():
    m = two_ways(bounds=(0, 60))
    m.y = pyo.BooleanVar()
    m.way[1].no, m.way[2].yes = pyo.LogicalConstraint(expr=~m.y), pyo.LogicalConstraint(expr=m.y)
    assert (solved(m).objective, m.y.value) == (60, True)


@pytest.mark.parametrize("xor", [True, False])
def test_inner_disjuncts_are_chosen_only_with_the_outer_one(xor):
    m = two_ways(bounds=(0, 60))
    m.way[1].inner = Disjunction(expr=[[m.x >= 0], [m.x >= 1]], xor=xor)
    parts = [*m.way.values(), *m.way[1].inner.disjuncts]
    problem, names = as_problem(m), [part.binary_indicator_var.name for part in parts]
    for outer, one, other in itertools.product((0, 1), repeat=3):
        solution = dict(zip(names, (outer, 1 - outer, one, other), strict=True))
        solution["x"] = 1 if outer else 50
        chosen = one + other if xor else one | other
        assert (not problem.violations(solution)) == (chosen == outer)


def test_a_negation_that_two_disjuncts_share_holds_in_both():
    m = two_ways(bounds=(0, 60))
    m.y, m.z = pyo.BooleanVar(), pyo.Var(domain=pyo.Binary)
    m.y.associate_binary_var(m.z)
    for way in m.way.values():
        way.never = pyo.LogicalConstraint(expr=~m.y)
    m.gain.expr += m.z
    assert (solved(m).objective, m.y.value) == (60, False)


def test_an_inclusive_disjunction_may_have_both():
    m = two_ways(bounds=(0, 60))
    m.way[2].high.set_value(m.x >= 1)
    m.gain.expr = sum(way.binary_indicator_var for way in m.way.values())
    assert solved(m).objective == 1
    m.either.xor = False
    assert solved(m).objective == 2


def test_a_disjunct_may_have_products():
    m, centres = pyo.ConcreteModel(), [(0, 0), (7, 3)]
    m.x, m.y = (pyo.Var(domain=pyo.Integers, bounds=(-5, 12)) for _ in "xy")
    m.disc = Disjunction(expr=[[(m.x - a) ** 2 + (m.y - b) ** 2 <= 5] for a, b in centres])
    m.gain = pyo.Objective(expr=m.x + 3 * m.y, sense=pyo.maximize)
    assert (solved(m).objective, m.x.value, m.y.value) == (23, 8, 5)
    m.y.setub(None)
    with pytest.raises(InputError, match="Give y both bounds"):
        quboard.solve(m, "highs")


@pytest.mark.parametrize(
    "part", [lambda m: pyo.Objective(expr=m.v[1]), lambda m: pyo.SOSConstraint(var=m.v, sos=1)]
)
def test_what_cannot_be_switched_off_is_refused_in_a_disjunct(part):
    m = two_ways(bounds=(0, 60))
    m.v = pyo.Var([1, 2])
    m.way[1].part = part(m)
    with pytest.raises(InputError, match=r"way\[1\].part is in a disjunct"):
        as_problem(m)
