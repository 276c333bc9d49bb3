"""Prioritized replay: learn most often from the moves that surprised the agent most.

Most remembered moves are dull steps whose Q-values are right already. Here a move is drawn more often the larger
its last TD error was, so the rare meals and crashes come up again and again. That would make them seem more common
than they are, so each move's update is weighted down by as much as its chance was raised.

This is the paper's proportional form, with two departures. The network also learns from each live move, as DQN.py's
does, and there is no target network. So, with the same settings, only the replay differs from DQN.py.

Source: Schaul and others (2016), Prioritized experience replay.
"""

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit
from DQN import AgentSettings, DQNAgent

# The shared settings of docs/variants.md. Several variants use them, so that only their ideas differ.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200

ALPHA: kit.Share = 0.6  # how much the TD error counts in the draw; 0 draws all moves alike
BETA: kit.Share = 0.4  # how much of the draw's bias the weights undo in the first game; 1 is all of it
BETA_GAMES: kit.Count = 150  # games over which that share rises to 1


class PrioritizedAgent(DQNAgent):
    """The usual agent, with a priority for each move in its replay buffer."""

    def __init__(self, game: kit.GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        super().__init__(game, settings, seed)
        self.priorities = np.zeros(self.memory.size)  # one for each place in the replay buffer
        self.highest = 1.0  # the highest priority so far
        self.games_finished = 0

    def remember(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        """A new move has no TD error yet. It gets the highest priority so far, so that it is soon drawn."""
        self.priorities[self.memory.added % self.memory.size] = self.highest
        super().remember(state, action, reward, next_state, done)

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Draw places in the replay buffer by their priorities. Returns them, and their importance-sampling weights."""
        priorities = self.priorities[: len(self.memory)]
        chances = priorities / priorities.sum()
        places = self.random.choice(len(chances), count, p=chances)
        beta = np.interp(self.games_finished, [0, self.settings.beta_games], [self.settings.beta, 1])
        weights = (len(chances) * chances[places]) ** -beta
        return places, weights / weights.max()  # over the batch, so that a weight only ever makes a step smaller

    def replay_new(self) -> None:
        """Learn from batches that are drawn by priority. Each move's TD error then sets its new priority."""
        size = self.settings.batch_size
        moves = np.arange(size)
        least_error = 0.01  # added to every TD error, so that no move's chance falls to zero
        for _ in range(0, self.settings.replay_samples, size):
            places, weights = self.draw(size)
            state, action, reward, next_state, done = self.memory.batch(places)

            best_next = self.model.predict_on_batch(next_state).max(axis=1)
            target = reward + self.gamma * (1 - done) * best_next
            wanted = self.model.predict_on_batch(state)
            td_errors = target - wanted[moves, action]
            wanted[moves, action] = target
            loss = self.model.train_on_batch(state, wanted, sample_weight=weights)
            kit.record_loss(self, loss)

            self.priorities[places] = (abs(td_errors) + least_error) ** self.settings.alpha
            self.highest = max(self.highest, float(self.priorities[places].max()))
        self.games_finished += 1
