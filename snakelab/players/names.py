"""The agents that come with the project. This imports nothing, so that the flags can be checked at once."""

RULES = ("random", "greedy", "lanes")
TRAINED = ("reference", "tuned", "best-11-bits", "features", "champion", "champion-view")  # in weights/
NEED_NUMBA = ("lanes", "champion", "champion-view")
