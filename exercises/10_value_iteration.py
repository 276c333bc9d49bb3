"""Exercise 10: the exact answer.

A game on 4×4 can reach only 141,704 positions, and we know the rules. So we need not learn from games at all. We can
work out every Q-value from the Bellman equation, where P is the chance of each next position (new food is random):

    V(position) = the highest Q(position, ...)
    Q(position, action) = reward + gamma · sum over next positions of P(next) · V(next)

Value iteration starts with V = 0 and applies both lines to all positions, again and again, until V stops changing.

Task: write `value_iteration`. Stop when no V changes by more than 0.000001. Use NumPy on whole arrays: a Python loop
over the positions takes minutes. The check uses small worlds of its own, with other rewards and discounts.
    python -m snakelab check course/10_value_iteration.py

Question: set your agent beside the best learner that we have for the 11 bits. A score of 15 fills the board. How
often does each win? What does yours know that the bits hide? Why can this not work on 20×20?
    python snakeClass.py --variant course/10_value_iteration.py --out runs/exact
    python snakeClass.py --variant q_lambda --board-width 4 --board-height 4 --no-display --out runs/bits
    python -m snakelab evaluate runs/exact runs/bits --saved-code --board-width 4 --board-height 4
"""

import functools
import itertools

import numpy as np

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Game, Player
from snakekit.gap import gap

GAMES = 10  # only to watch: it learns nothing from them
SPEED = 10
BOARD_WIDTH = 4
BOARD_HEIGHT = 4
GAMMA = 0.99
EPSILON_START = 0
REPLAY_SAMPLES = 0
OUTPUT_ACTIVATION = "linear"

Position = tuple[tuple[kit.Cell, ...], kit.Cell, kit.Cell]  # the body, the heading and the food


class ExactAgent(DQNAgent):
    @staticmethod
    def value_iteration(world: "World", gamma: float) -> np.ndarray:
        """Return Q: an array with a row for each position and a column for each action.

        world.rewards                 the reward of each move, in an array of the same shape as Q
        world.expected_next(values)   give it V, an array with one number for each position. It returns the sum of
                                      P(next) · V(next) for each move, in the shape of Q, and 0 where the game ends
        """
        raise gap()

    @staticmethod
    def get_state(game: kit.GameView) -> np.ndarray:
        """The position's number, which stands for the whole board."""
        if (game.width, game.height) != (4, 4):
            raise kit.UserError("This agent knows only the 4x4 board. Add --board-width 4 --board-height 4.")
        position = position_of(game)
        return kit.named_state(position=the_world().numbers.get(position, 0))  # a full board has no number

    def network(self) -> "kit.keras.Model":
        """Your Q as a Keras model, so that it is saved and played like any other. An Embedding looks up a row."""
        world = the_world()
        world.rewards = world.meals * self.settings.food_reward + world.crashes * self.settings.crash_reward
        q = np.array(self.value_iteration(world, self.settings.gamma))
        table = kit.keras.layers.Embedding(*q.shape, weights=q)
        return kit.keras.Sequential([kit.keras.Input((1,)), table, kit.keras.layers.Flatten()])

    def train_short_memory(self, *move: object) -> None:
        """There is nothing left to learn."""


def position_of(game: kit.GameView) -> Position:
    """All that decides what can happen next, in a form that can be the key of a dict."""
    return tuple(game.player.body), game.player.heading, game.food.position


def positions_after(game: Game, action: int) -> list[Position]:
    """Make a safe move, and list the positions that can follow. After a meal, each free cell may get the food."""
    snake = game.player
    snake.move(action, game.food.position)
    if not snake.just_ate:
        return [position_of(game)]
    cells = itertools.product(range(game.width), range(game.height))
    return [(tuple(snake.body), snake.heading, cell) for cell in cells if game.is_free(cell)]


class World:
    """Every position that a game can reach, and where each move leads. It leaves out starving.

    `numbers` gives each position its row in `rewards`, `crashes` and `meals`, which have a column for each action.
    """

    rewards: np.ndarray  # the agent fills this in, from its settings

    def __init__(self) -> None:
        game = Game(4, 4)
        positions = [position_of(game)]
        self.numbers = {positions[0]: 0}
        crashes = []
        meals = []
        outcomes = []  # one for each way that a move can turn out
        for number, (body, heading, food) in enumerate(positions):  # the list grows as new positions are found
            game.food.position = food
            for action in kit.ACTIONS:
                game.player = Player(body, heading)
                is_crash = game.danger(action) is not None
                following = [] if is_crash else positions_after(game, action)
                crashes.append(is_crash)
                meals.append(game.player.just_ate)
                for position in following:
                    if position not in self.numbers:
                        self.numbers[position] = len(positions)
                        positions.append(position)
                    outcomes.append((3 * number + action, self.numbers[position], len(following)))
        self.crashes = np.reshape(crashes, (-1, 3))
        self.meals = np.reshape(meals, (-1, 3))
        # For each outcome: the number of its move, that of the next position, and its chance, as one in so many.
        self.moves, self.next_numbers, self.one_in = np.array(outcomes).T.copy()

    def expected_next(self, values: np.ndarray) -> np.ndarray:
        """For each position and action, the sum of P(next) · V(next). `values` has V for each position."""
        shares = np.asarray(values)[self.next_numbers] / self.one_in
        sums = np.bincount(self.moves, weights=shares, minlength=self.meals.size)  # of each move's shares
        return sums.reshape(-1, 3)


@functools.cache
def the_world() -> World:
    """Made at the first call and then kept, since finding every position takes seconds."""
    return World()
