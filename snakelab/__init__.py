"""Tools that use snakeClass.py and DQN.py as a library: `python -m snakelab --help`.

Public in Python: `snakelab.agents.load_agent` and the Gymnasium environment `snakelab:Snake-v0`.
"""

import contextlib

import snakekit  # noqa: F401  (first, because it checks the installation)

with contextlib.suppress(ModuleNotFoundError):  # Gymnasium is in the `lab` extra
    import gymnasium

    gymnasium.register("Snake-v0", entry_point="snakelab.gym_env:SnakeEnv")
