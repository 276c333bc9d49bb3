"""How the champion learns: Q(λ) on many games side by side, with no replay and no teacher."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snakeClass import Game
from snakekit.agent.seeding import seed_keras
from snakekit.speed.backend import keras, tf
from snakekit.speed.graph import Graph
from snakelab.champion import arena
from snakelab.champion.q_values import GAIN, RISK, estimates_of, q_values_of
from snakelab.champion.recipes import Boards, Recipe
from snakelab.champion.senses import pace, sense

# What all the recipes share.
HIDDEN_LAYERS = (64, 64)
LEARNING_RATE = (0.003, 0.00002)  # a schedule
DISCOUNT = 0.9  # for each meal; a move that doesn't eat isn't discounted
OPENING = 16  # the length at which a game of the openings starts again
FOOD_REWARD = 0.3  # and a pace of moves costs 1, so good play about breaks even
RISK_WEIGHT = 3  # in the error; losses are rare, and the hidden layers must heed them all the same
GROWING_CAUTION = 0.6  # the penalty grows during this share of the training
STAGGER = 0.3  # during this share of the training, a game is cut short in each round
FIRST_GUESS = (0, -3)  # what a new network gives: no gain, and the log-odds of a risk of 5%


class _Look(NamedTuple):
    """What the network makes of the present positions. Each field has a row for each game."""

    senses: np.ndarray  # of all three moves
    q_values: np.ndarray
    best: np.ndarray  # the gain and the risk of the move with the highest Q-value


class _Choice(NamedTuple):
    """The move that was chosen in each game."""

    actions: np.ndarray
    senses: np.ndarray  # of that move alone
    best: np.ndarray  # the gain and the risk of the best move, which may be another
    explored: np.ndarray  # whether it was another


class _Result(NamedTuple):
    """What followed a choice in each game, up to the next one."""

    rewards: np.ndarray  # two for each game: toward the gain, and toward the risk, where a loss counts 1
    discounts: np.ndarray  # 0 where the game ended
    steps: int  # the moves made in all games together
    ended: np.ndarray  # the last positions of the whole games that ended


class Trainer:
    """A new network, and the games that it learns from, one round at a time.

    `variables`, `positions` and `random` are its whole state: with those put back, it goes on exactly as it would have.
    """

    def __init__(self, senses: tuple[str, ...], recipe: Recipe, seed: int | None) -> None:
        self.senses = senses
        self._recipe = recipe
        self.random = np.random.default_rng(seed)

        whole_games = _new_games(recipe.boards)
        games = whole_games + _new_games(recipe.openings)
        self.starts = arena.positions_of(games)
        self.positions = self.starts.copy()
        self._is_opening = np.arange(len(games)) >= len(whole_games)
        self._cells = self.starts["width"] * self.starts["height"]
        self._paces = pace(self._cells)
        self._enough = self._cells - self._cells % 2 if recipe.spares_a_cell else self._cells  # no loss at this length

        seed_keras(int(self.random.integers(2**31)))
        self.model = _new_network(len(senses))
        self._optimizer = keras.optimizers.Adam(0.0)  # each round sets the learning rate
        self._optimizer.build(self.model.trainable_variables)
        self.variables = [*self.model.variables, *self._optimizer.variables]
        self._batch_size = recipe.round * len(games) // recipe.batches
        self._forward = Graph(lambda moves: [self.model(moves)], [tf.TensorSpec((3 * len(games), len(senses)))])
        self._learn = Graph(self._update, [tf.TensorSpec((self._batch_size, len(senses) + 2))])

    def train_round(self, progress: float) -> tuple[int, np.ndarray]:
        """Play a round and learn from it. Returns the number of moves made, and the whole games that ended.

        `progress` is the share of the training that is done, from 0 to 1. The schedules follow it.
        """
        self._cut_games_short(progress)
        recipe = self._recipe
        caution = min(1, progress / GROWING_CAUTION)
        penalty = recipe.first_penalty * (recipe.penalty / recipe.first_penalty) ** caution
        epsilons = _scheduled(recipe.exploration, progress) / self._cells
        jitter = _scheduled(recipe.jitter, progress)

        choices = []
        results = []
        for _ in range(recipe.round):
            choice = self._choose(self._look(penalty, jitter), epsilons)
            choices.append(choice)
            results.append(self._play(choice.actions))

        wanted = self._targets_of(choices, results, last_look=self._look(penalty, jitter))
        chosen = np.array([choice.senses for choice in choices])
        self._fit(chosen, wanted, _scheduled(LEARNING_RATE, progress))
        steps = sum(result.steps for result in results)
        return steps, np.concatenate([result.ended for result in results], dtype=arena.POSITION)

    def _cut_games_short(self, progress: float) -> None:
        """Start again the openings that are long enough and, early in the training, one game drawn at random.

        Between two rounds this needs no reward, since a round's last targets rest on estimates.
        """
        is_cut = self._is_opening & (self.positions["length"] >= OPENING)
        if progress < STAGGER:  # or the long games stay in step, and the network forgets the middle during the end
            is_cut[self.random.integers(len(is_cut))] = True
        self.positions[is_cut] = self.starts[is_cut]

    def _look(self, penalty: float, jitter: float) -> _Look:
        """Ask the network about every move of every game. Up to `jitter` is added to each Q-value, at random."""
        senses, safe = sense(self.positions, self.senses)
        (outputs,) = self._forward(senses.reshape(-1, len(self.senses)).astype(np.float32, copy=False))
        estimates = estimates_of(outputs)
        q_values = q_values_of(estimates, safe, penalty)
        if jitter:
            q_values += jitter * self.random.random(safe.shape)
        best = estimates[np.arange(len(senses)), q_values.argmax(axis=1)]
        return _Look(senses, q_values, best)

    def _choose(self, look: _Look, epsilons: np.ndarray) -> _Choice:
        """Epsilon-greedy: in each game the best safe move or, with that game's epsilon as the chance, any safe move."""
        is_safe = np.isfinite(look.q_values)
        lots = np.where(is_safe, self.random.random(is_safe.shape), -np.inf)  # the highest lot is a random safe move
        is_random = self.random.random(len(epsilons)) < epsilons
        best_actions = look.q_values.argmax(axis=1)
        actions = np.where(is_random, lots.argmax(axis=1), best_actions)
        senses = look.senses[np.arange(len(actions)), actions]
        return _Choice(actions, senses, look.best, explored=actions != best_actions)

    def _play(self, actions: np.ndarray) -> _Result:
        """Make these moves and the forced ones after them. A game that ends starts again."""
        steps_before = self.positions["steps"].copy()
        length_before = self.positions["length"].copy()
        arena.play_to_next_choice(self.positions, actions, self.random)
        steps = self.positions["steps"] - steps_before
        meals = self.positions["length"] - length_before
        is_over = self.positions["ending"] != arena.PLAYING
        is_lost = is_over & (self.positions["length"] < self._enough)

        gains = FOOD_REWARD * meals - steps / self._paces
        rewards = np.stack([gains, is_lost], axis=1)
        discounts = np.where(is_over, 0, DISCOUNT**meals)
        ended = self.positions[is_over & ~self._is_opening]
        self.positions[is_over] = self.starts[is_over]
        return _Result(rewards, discounts, int(steps.sum()), ended)

    def _targets_of(self, choices: list[_Choice], results: list[_Result], last_look: _Look) -> np.ndarray:
        """The gain and the risk to learn for each choice of a round. `last_look` stands for all that comes after it."""
        rewards = np.array([result.rewards for result in results])
        discounts = np.array([result.discounts for result in results])
        best = np.array([*(choice.best for choice in choices), last_look.best])
        explored = np.array([*(choice.explored for choice in choices), np.zeros(len(self.positions), bool)])
        traces = np.where(explored[..., None], 0, self._recipe.traces)
        return targets(rewards, discounts[..., None], best, traces)

    def _fit(self, senses: np.ndarray, wanted: np.ndarray, learning_rate: float) -> None:
        """Learn from each of the round's choices once, in random order."""
        self._optimizer.learning_rate.assign(learning_rate)
        rows = np.concatenate([senses, wanted], axis=-1, dtype=np.float32).reshape(-1, len(self.senses) + 2)
        batches = self.random.choice(len(rows), (self._recipe.batches, self._batch_size), replace=False)
        for places in batches:
            self._learn(rows.take(places, axis=0))

    def _update(self, batch: "tf.Tensor") -> list["tf.Tensor"]:
        """One Adam step toward the targets: squared error for the gain, cross-entropy for the risk.

        A row of `batch` is a move's senses, and then its two targets.
        """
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


def _new_games(boards: Boards) -> list[Game]:
    games = []
    for (width, height), count in boards.items():
        games += [Game(width, height, seed=0) for _ in range(count)]
    return games


def _new_network(inputs: int) -> "keras.Model":
    """From one move's senses to its gain and the log-odds of its risk."""
    hidden = [keras.layers.Dense(units, activation="relu") for units in HIDDEN_LAYERS]
    first_guess = keras.initializers.Constant(list(FIRST_GUESS))
    output = keras.layers.Dense(2, kernel_initializer="zeros", bias_initializer=first_guess)
    return keras.Sequential([keras.Input((inputs,)), *hidden, output], name="champion")


def _scheduled(schedule: Sequence[float], progress: float) -> float:
    """A schedule's value when this share of the training is done."""
    return float(np.interp(progress, np.linspace(0, 1, len(schedule)), schedule))
