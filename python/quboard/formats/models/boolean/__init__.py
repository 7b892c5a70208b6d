"""The files of SAT, MaxSAT and pseudo-Boolean solvers: CNF, WCNF, OPB and their solutions."""
