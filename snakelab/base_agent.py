"""What every command may ask of an agent."""

from collections.abc import Sequence

import numpy as np

from DQN import DQNAgent
from snakeClass import Game


class Agent:
    """A player that neither learns nor explores."""

    def act(self, game: Game) -> int:
        """The move to make: 0 straight, 1 right, 2 left."""
        return self.act_in_each([game])[0]

    def q_values(self, game: Game) -> list[float]:
        """What it expects of going straight, right and left. A scripted baseline has none, and gives an empty list."""
        return list(self.view(game)[1])

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        raise NotImplementedError

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        """What the window's panel shows: the state, and the Q-values if there are any."""
        return DQNAgent.get_state(game), ()
