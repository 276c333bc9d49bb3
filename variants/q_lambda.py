"""Watkins's Q(lambda) in a table: the best that we can learn from the 11 bits.

The bits do not show how the body is laid, so a careless turn looks harmless until the snake is trapped, many moves
later. One-step Q-learning trusts the next state's value and never finds the cause. Here the target is the
lambda-return, which mixes that value with what really followed, and a discount near 1 makes a long life count.

Source: Watkins (1989); Sutton and Barto, Reinforcement Learning (2nd edition), sections 12.1 and 12.10.
"""

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit
from DQN import AgentSettings
from variants.tabular import TableAgent

GAMES = 5000
SPEED = 0  # a run has about six million moves
GAMMA = 0.9997
LEARNING_RATE = 0.3  # in the first game
EPSILON_START = 0.06
EPSILON_GAMES = 5000  # here the learning rate reaches zero too, so change this when you change GAMES
TRACE_DECAY: kit.Share = 0.92  # lambda: 0 trusts the next state's value alone, 1 only what really followed


class QLambdaAgent(TableAgent):
    """The table of tabular.py, which here learns only once a game is over."""

    def __init__(self, game: kit.GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        super().__init__(game, settings, seed)
        self.episode: list[tuple[list[float], int, float, bool]] = []  # the moves of this game
        self.games_finished = 0

    def choose_action(self, state: ArrayLike, epsilon: float) -> int:
        """Explore among the safe moves only. A random crash would end most games before the snake is long."""
        if self.random.random() < epsilon:
            dangers = np.asarray(state)[:3]  # the first three bits: one for each action
            safe = [action for action in kit.ACTIONS if not dangers[action]]
            if safe:
                return safe[self.random.integers(len(safe))]
        row = self.q_values(state)
        return row.index(max(row))

    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """Only note the move. Its target is not known until the game ends."""
        row = self.q_values(state)
        has_explored = action != row.index(max(row))
        self.episode.append((row, action, reward, has_explored))

    def remember(self, *move: object) -> None:
        """There is no replay buffer: an old game shows what followed under an old policy."""

    def replay_new(self) -> None:
        """Go through the game backward, carrying the return from each move to the one before it."""
        gamma = self.gamma
        trace_decay = self.settings.trace_decay
        share_left = max(0, 1 - self.games_finished / max(1, self.settings.epsilon_games))
        rate = self.settings.learning_rate * share_left**2  # small steps at the end let the table settle
        future = 0.0  # nothing follows the last move. That holds for starving too, or circling would look safe
        while self.episode:
            row, action, reward, has_explored = self.episode.pop()
            target = reward + gamma * future
            td_error = target - row[action]
            row[action] += rate * td_error
            kit.record_loss(self, td_error**2)
            # What followed an exploring move says nothing about the policy, so the return is cut there.
            future = max(row) if has_explored else (1 - trace_decay) * max(row) + trace_decay * target
        self.games_finished += 1
