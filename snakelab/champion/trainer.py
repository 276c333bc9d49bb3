"""How the champion learns: Q(λ) on many games side by side, with no replay and no teacher."""

from typing import Any

import numpy as np

from snakeClass import Game
from snakekit.learning.backend import keras, seed_keras, tf
from snakekit.learning.xla import XlaFunction
from snakelab.champion import arena
from snakelab.champion.agent import GAIN, LOSS_PENALTY, RISK, forecasts_of, q_values_of
from snakelab.champion.senses import pace, sense

# Games played side by side on each board. Small boards reach the endgame often; large ones are the goal.
_EVEN_BOARDS = {(6, 6): 16, (8, 8): 24, (10, 10): 40, (12, 12): 24, (10, 16): 16, (16, 16): 32, (20, 20): 56}
BOARDS = {**_EVEN_BOARDS, (30, 30): 8, (7, 7): 4, (9, 9): 6, (11, 8): 4, (8, 11): 4, (15, 15): 6}
# More games, which start again at a length of OPENING: whole games hold too few openings to rule out circling there.
OPENINGS = {(10, 10): 2, (15, 15): 2, (20, 20): 10, (30, 30): 2}
OPENING = 16
HIDDEN_LAYERS = (64, 64)
ROUND = 32  # choices in each game between two spells of learning
BATCHES = 16  # Adam steps in each spell
TRACE = 0.9  # λ: how far a target leans on what happened later, rather than on the next forecast
DISCOUNT = 0.9  # for each meal; a move that doesn't eat isn't discounted
FOOD_REWARD = 0.3  # and a pace of moves costs 1, so good play about breaks even
RISK_WEIGHT = 3  # in the error; losses are rare, and the hidden layers must heed them all the same
FIRST_PENALTY = 25  # it grows to LOSS_PENALTY as the forecasts of risk get good enough to deserve that,
GROWING_CAUTION = 0.6  # which takes this share of the training
STAGGER = 0.3  # during this share of the training, a game is cut short in each round
# These fall in a straight line, from the first value to the second.
LEARNING_RATE = (0.003, 0.00002)
EXPLORATION = (1.0, 0.05)  # the chance of a random choice is this, divided by the board's cells


class Trainer:
    """`variables`, `positions` and `random` are its whole state."""

    def __init__(self, inputs: int, seed: int | None) -> None:
        self.random = np.random.default_rng(seed)
        sizes = [size for boards in (BOARDS, OPENINGS) for size, games in boards.items() for _ in range(games)]
        self._starts = arena.positions_of([Game(*size, 0) for size in sizes])
        self._is_opening = np.arange(len(sizes)) >= sum(BOARDS.values())
        self.positions = self._starts.copy()
        self._cells = self._starts["width"] * self._starts["height"]
        self._inputs = inputs

        seed_keras(int(self.random.integers(2**31)))
        hidden = [keras.layers.Dense(units, activation="relu") for units in HIDDEN_LAYERS]
        first_guess = keras.initializers.Constant([0, -3])  # no gain, and a risk of 5%
        output = keras.layers.Dense(2, kernel_initializer="zeros", bias_initializer=first_guess)
        self.model = keras.Sequential([keras.Input((inputs,)), *hidden, output], name="champion")
        self._optimizer = keras.optimizers.Adam(0.0)
        self._optimizer.build(self.model.trainable_variables)
        self.variables = [*self.model.variables, *self._optimizer.variables]
        self._forward = XlaFunction(self.model, (3 * len(self.positions), inputs))
        batch = ROUND * len(self.positions) // BATCHES
        self._learn = XlaFunction(self._update, (batch, inputs + 2))

    def train_round(self, progress: float) -> tuple[int, np.ndarray]:
        """Play a round and learn from it. Returns the number of moves made, and the whole games that ended."""
        self._cut_games_short(progress)
        penalty = FIRST_PENALTY * (LOSS_PENALTY / FIRST_PENALTY) ** min(1, progress / GROWING_CAUTION)
        chance = np.interp(progress, (0, 1), EXPLORATION) / self._cells
        turns = [self._take_turn(penalty, chance) for _ in range(ROUND)]
        chosen, best, explored, rewards, discounts, steps, ended = zip(*turns, strict=True)
        best = np.array([*best, self._look(penalty)[1]])  # one more look serves the last targets
        wanted = targets(np.array(rewards), np.array(discounts), best, np.array([*explored, 0 * explored[0]]))
        self._fit(np.array(chosen), wanted, np.interp(progress, (0, 1), LEARNING_RATE))
        return int(np.sum(steps)), np.concatenate(ended)

    def _cut_games_short(self, progress: float) -> None:
        """Between two rounds this needs no reward, since a round's last targets rest on forecasts."""
        is_cut = self._is_opening & (self.positions["length"] >= OPENING)
        if progress < STAGGER:  # or the long games stay in step, and the network forgets the middle during the end
            is_cut[self.random.integers(len(is_cut))] = True
        self.positions[is_cut] = self._starts[is_cut]

    def _take_turn(self, penalty: float, chance: np.ndarray) -> tuple[np.ndarray, ...]:
        senses, best, q_values = self._look(penalty)
        actions = self._choose(q_values, chance)
        explored = actions != q_values.argmax(axis=1)
        return senses[np.arange(len(actions)), actions], best, explored[:, None], *self._play(actions)

    def _look(self, penalty: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In each game: the senses of every move, the forecasts of the best one, and the Q-values."""
        senses, safe = sense(self.positions, self._inputs)
        self._forward.input[:] = senses.reshape(-1, self._inputs)
        forecasts = forecasts_of(self._forward.call().reshape(-1, 3, 2))
        q_values = q_values_of(forecasts, safe, penalty)
        return senses, forecasts[np.arange(len(senses)), q_values.argmax(axis=1)], q_values

    def _choose(self, q_values: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """The best safe move or, with this chance, any safe move."""
        lots = np.where(np.isfinite(q_values), self.random.random(q_values.shape), -np.inf)
        return np.where(self.random.random(len(chance)) < chance, lots.argmax(axis=1), q_values.argmax(axis=1))

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        """Returns each game's rewards, discount and moves, and the whole games that ended, which start again."""
        steps, length = self.positions["steps"].copy(), self.positions["length"].copy()
        arena.play_to_next_choice(self.positions, actions, self.random)
        steps, meals = self.positions["steps"] - steps, self.positions["length"] - length
        is_over, is_won = self.positions["ending"] != arena.PLAYING, self.positions["ending"] == arena.WON
        rewards = np.stack([FOOD_REWARD * meals - steps / pace(self._cells), is_over & ~is_won], axis=1)
        ended = self.positions[is_over & ~self._is_opening]
        self.positions[is_over] = self._starts[is_over]
        return rewards, (~is_over * DISCOUNT**meals)[:, None], steps, ended

    def _fit(self, senses: np.ndarray, wanted: np.ndarray, learning_rate: float) -> None:
        """Learn from each of the round's choices once, in random order."""
        self._optimizer.learning_rate.assign(learning_rate)
        samples = np.concatenate([senses, wanted], axis=-1, dtype=np.float32).reshape(-1, self._inputs + 2)
        for batch in self.random.choice(len(samples), (BATCHES, len(self._learn.input)), replace=False):
            self._learn.input[:] = samples[batch]
            self._learn.call()

    def _update(self, batch: Any) -> Any:
        """One Adam step toward the targets: squared error for the gain, cross-entropy for the risk."""
        senses, gain, risk = batch[:, :-2], batch[:, -2], batch[:, -1]
        with tf.GradientTape() as tape:
            outputs = self.model(senses)
            gain_error = tf.square(outputs[:, GAIN] - gain)
            risk_error = tf.nn.sigmoid_cross_entropy_with_logits(risk, outputs[:, RISK])
            loss = tf.reduce_mean(gain_error + RISK_WEIGHT * risk_error)
        weights = self.model.trainable_variables
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return loss


def targets(rewards: np.ndarray, discounts: np.ndarray, best: np.ndarray, explored: np.ndarray) -> np.ndarray:
    """Watkins's Q(λ), backward through a round, for the gain and the risk alike:

        target(t) = reward(t) + discount(t) · ((1 - λ) · best move's forecast(t + 1) + λ · target(t + 1))

    λ is 0 where choice t + 1 was a random one, whose outcome says nothing about the best move.
    """
    result = best.copy()  # the last row, one past the round, stays as it is
    for turn in reversed(range(len(best) - 1)):
        trace = TRACE * (1 - explored[turn + 1])
        result[turn] = rewards[turn] + discounts[turn] * ((1 - trace) * best[turn + 1] + trace * result[turn + 1])
    return result[:-1]
