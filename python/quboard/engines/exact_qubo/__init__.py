"""The solver ``exact-qubo``: it proves a QUBO's minimum, or bounds it.

A QUBO is a cut problem on a graph with one more node. Graphs, their reductions and all values are
exact. Only a relaxation works in floats, and its bound comes from a dual point that is checked with
a margin for rounding.
"""
