"""How the champion learns: Q(λ) on many games side by side, with no replay and no teacher."""

from collections.abc import Sequence

import numpy as np

from snakeClass import Game
from snakekit.agent.seeding import seed_keras
from snakekit.speed.backend import keras, tf
from snakekit.speed.graph import Graph
from snakelab.champion import arena
from snakelab.champion.senses import pace, sense
from snakelab.champion.settings import GAIN, RISK, Recipe, estimates_of, q_values_of

# What all the recipes share.
HIDDEN_LAYERS = (64, 64)
LEARNING_RATE = (0.003, 0.00002)  # a schedule
DISCOUNT = 0.9  # for each meal; a move that doesn't eat isn't discounted
OPENING = 16  # the length at which a game of the openings starts again
FOOD_REWARD = 0.3  # and a pace of moves costs 1, so good play about breaks even
RISK_WEIGHT = 3  # in the error; losses are rare, and the hidden layers must heed them all the same
GROWING_CAUTION = 0.6  # the penalty grows during this share of the training
STAGGER = 0.3  # during this share of the training, a game is cut short in each round


class Trainer:
    """`variables`, `positions` and `random` are its whole state."""

    def __init__(self, senses: tuple[str, ...], recipe: Recipe, seed: int | None) -> None:
        self.senses, self._recipe = senses, recipe
        self.random = np.random.default_rng(seed)
        sizes = [size for size, games in (*recipe.boards.items(), *recipe.openings.items()) for _ in range(games)]
        self.starts = arena.positions_of([Game(*size, 0) for size in sizes])
        self._is_opening = np.arange(len(sizes)) >= sum(recipe.boards.values())
        self.positions = self.starts.copy()
        self._cells = self.starts["width"] * self.starts["height"]
        self._paces = pace(self._cells)
        self._enough = self._cells - self._cells % 2 if recipe.spares_a_cell else self._cells  # no loss at this length

        seed_keras(int(self.random.integers(2**31)))
        hidden = [keras.layers.Dense(units, activation="relu") for units in HIDDEN_LAYERS]
        first_guess = keras.initializers.Constant([0, -3])  # no gain, and a risk of 5%
        output = keras.layers.Dense(2, kernel_initializer="zeros", bias_initializer=first_guess)
        self.model = keras.Sequential([keras.Input((len(senses),)), *hidden, output], name="champion")
        self._optimizer = keras.optimizers.Adam(0.0)
        self._optimizer.build(self.model.trainable_variables)
        self.variables = [*self.model.variables, *self._optimizer.variables]
        self._batch_size = recipe.round * len(sizes) // recipe.batches
        self._forward = Graph(lambda moves: [self.model(moves)], [tf.TensorSpec((3 * len(sizes), len(senses)))])
        self._learn = Graph(self._update, [tf.TensorSpec((self._batch_size, len(senses) + 2))])

    def train_round(self, progress: float) -> tuple[int, np.ndarray]:
        self._cut_games_short(progress)
        recipe = self._recipe
        penalty = recipe.first_penalty * (recipe.penalty / recipe.first_penalty) ** min(1, progress / GROWING_CAUTION)
        chance, jitter = _at(progress, recipe.exploration) / self._cells, _at(progress, recipe.jitter)
        turns = [self._take_turn(penalty, chance, jitter) for _ in range(recipe.round)]
        chosen, best, explored, rewards, discounts, steps, ended = zip(*turns, strict=True)
        best = np.array([*best, self._look(penalty, jitter)[1]])  # one more look serves the last targets
        traces = np.multiply(recipe.traces, 1 - np.array([*explored, 0 * explored[0]]))
        wanted = targets(np.array(rewards), np.array(discounts), best, traces)
        self._fit(np.array(chosen), wanted, _at(progress, LEARNING_RATE))
        return int(np.sum(steps)), np.concatenate(ended, dtype=arena.POSITION)

    def _cut_games_short(self, progress: float) -> None:
        """Between two rounds this needs no reward, since a round's last targets rest on estimates."""
        is_cut = self._is_opening & (self.positions["length"] >= OPENING)
        if progress < STAGGER:  # or the long games stay in step, and the network forgets the middle during the end
            is_cut[self.random.integers(len(is_cut))] = True
        self.positions[is_cut] = self.starts[is_cut]

    def _take_turn(self, penalty: float, chance: np.ndarray, jitter: float) -> tuple[np.ndarray, ...]:
        senses, best, q_values = self._look(penalty, jitter)
        lots = np.where(np.isfinite(q_values), self.random.random(q_values.shape), -np.inf)
        actions = np.where(self.random.random(len(chance)) < chance, lots.argmax(axis=1), q_values.argmax(axis=1))
        explored = actions != q_values.argmax(axis=1)
        return senses[np.arange(len(actions)), actions], best, explored[:, None], *self._play(actions)

    def _look(self, penalty: float, jitter: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        senses, safe = sense(self.positions, self.senses)
        (outputs,) = self._forward(senses.reshape(-1, len(self.senses)).astype(np.float32, copy=False))
        estimates = estimates_of(outputs.reshape(-1, 3, 2))
        q_values = q_values_of(estimates, safe, penalty)
        if jitter:
            q_values += jitter * self.random.random(safe.shape)
        return senses, estimates[np.arange(len(senses)), q_values.argmax(axis=1)], q_values

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        """Returns each game's rewards, discount and moves, and the whole games that ended, which start again."""
        steps, length = self.positions["steps"].copy(), self.positions["length"].copy()
        arena.play_to_next_choice(self.positions, actions, self.random)
        steps, meals = self.positions["steps"] - steps, self.positions["length"] - length
        is_over = self.positions["ending"] != arena.PLAYING
        is_lost = is_over & (self.positions["length"] < self._enough)
        rewards = np.stack([FOOD_REWARD * meals - steps / self._paces, is_lost], axis=1)
        ended = self.positions[is_over & ~self._is_opening]
        self.positions[is_over] = self.starts[is_over]
        return rewards, (~is_over * DISCOUNT**meals)[:, None], steps, ended

    def _fit(self, senses: np.ndarray, wanted: np.ndarray, learning_rate: float) -> None:
        self._optimizer.learning_rate.assign(learning_rate)
        rows = np.concatenate([senses, wanted], axis=-1, dtype=np.float32).reshape(-1, len(self.senses) + 2)
        for batch in self.random.choice(len(rows), (self._recipe.batches, self._batch_size), replace=False):
            self._learn(rows.take(batch, 0))

    def _update(self, batch: "tf.Tensor") -> list["tf.Tensor"]:
        """One Adam step toward the targets: squared error for the gain, cross-entropy for the risk."""
        senses, gain, risk = batch[:, :-2], batch[:, -2], batch[:, -1]
        with tf.GradientTape() as tape:
            outputs = self.model(senses)
            gain_error = tf.square(outputs[:, GAIN] - gain)
            risk_error = tf.nn.sigmoid_cross_entropy_with_logits(risk, outputs[:, RISK])
            loss = tf.reduce_mean(gain_error + RISK_WEIGHT * risk_error)
        weights = self.model.trainable_variables
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return [loss]


def targets(rewards: np.ndarray, discounts: np.ndarray, best: np.ndarray, traces: np.ndarray) -> np.ndarray:
    """Watkins's Q(λ), backward through a round, for the gain and the risk alike:

        target(t) = reward(t) + discount(t) · ((1 - λ) · best move's estimate(t + 1) + λ · target(t + 1))

    `traces` holds each choice's λ. It is 0 for a random one, whose outcome says nothing about the best move.
    """
    result = best.copy()  # the last row, one past the round, stays as it is
    for turn in reversed(range(len(best) - 1)):
        trace = traces[turn + 1]
        result[turn] = rewards[turn] + discounts[turn] * ((1 - trace) * best[turn + 1] + trace * result[turn + 1])
    return result[:-1]


def _at(progress: float, schedule: Sequence[float]) -> float:
    return float(np.interp(progress, np.linspace(0, 1, len(schedule)), schedule))
