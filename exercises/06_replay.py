"""Exercise 6: a replay buffer.

Meals and crashes are rare, and so far the agent learns from each only once. A replay buffer keeps the latest moves,
so that Q-learning can use them again after every game. They are drawn at random, because moves that follow each
other are much alike:

    chance that a kept move is in a sample = moves in the sample / moves in the buffer

Task: write the four methods of `ReplayBuffer`. The agent below it is ready.
    python -m snakelab check course/06_replay.py

Question: how much does replay help in 150 games? Why can SARSA not use it in the same way?
    python -m snakelab study sweep --variant course/06_replay.py --vary replay_samples=0,400,4000 --seeds 5
"""

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit
from DQN import AgentSettings
from snakekit.gap import gap
from variants.tabular import TableAgent

MEMORY_SIZE = 4000
REPLAY_SAMPLES = 4000

Move = tuple[ArrayLike, int, float, ArrayLike, bool]


class ReplayBuffer:
    """The latest moves, up to a fixed number of them."""

    def __init__(self, capacity: int, random: np.random.Generator) -> None:
        """Start empty, with room for `capacity` moves. Keep `random` for `sample`, so that a seed repeats a run."""
        raise gap()

    def __len__(self) -> int:
        """Return the number of moves that it holds now."""
        raise gap()

    def add(self, move: Move) -> None:
        """Keep a move: (state, action, reward, next_state, done). If there is no room, forget the oldest."""
        raise gap()

    def sample(self, count: int) -> list[Move]:
        """Return a list of `count` moves, drawn at random, and none twice. If it holds fewer, return them all.

        The moves stay in the buffer. If you kept `random` as self.random, then
        self.random.choice(n, k, replace=False) gives k different numbers from 0 to n - 1.
        """
        raise gap()


class ReplayAgent(TableAgent):
    """The table of exercise 4, with your buffer."""

    def __init__(self, game: kit.GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        super().__init__(game, settings, seed)
        self.buffer = ReplayBuffer(self.settings.memory_size, self.random)

    def remember(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        """The game calls this after every move."""
        self.buffer.add((state, action, reward, next_state, done))

    def replay_new(self) -> None:
        """After each game, learn again from a sample of the remembered moves."""
        for move in self.buffer.sample(self.settings.replay_samples):
            self.train_short_memory(*move)  # the update of exercise 4
