"""Tools that use snakeClass.py and DQN.py as a library: `python -m snakelab --help`.

Public in Python: `snakelab.agents.load_agent` and the Gymnasium environment `snakelab:Snake-v0`.
"""

import sys

# `gymnasium.make("snakelab:Snake-v0")` imports us to find the environment. Others needn't pay for it.
if "gymnasium" in sys.modules:
    sys.modules["gymnasium"].register("Snake-v0", entry_point="snakelab.gym_env:SnakeEnv")
