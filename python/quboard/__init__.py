"""State a 0/1 problem once, solve it as a MILP and as a QUBO, and cross-check the answers."""

import lazy_loader

# The public names are listed in __init__.pyi, and each is imported when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
