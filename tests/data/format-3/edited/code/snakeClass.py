"""Watch a Keras agent learn Snake. This file has the game and the training loop; DQN.py has the agent."""

import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import snakekit as kit
from DQN import AgentSettings, DQNAgent

# Edit these to experiment; DQN.py has more. Each is also a flag: python snakeClass.py --games 300
GAMES = 150  # games in a run
DISPLAY = True  # show the window
SPEED = 100  # moves per second in the window; 0 is full speed
BOARD_WIDTH = 20  # in cells
BOARD_HEIGHT = 20  # in cells
SEED = None  # a whole number repeats a run exactly; None draws one and prints it
WEIGHTS = None  # a saved agent to start from, such as "reference" or "runs/my-run"
WARM_UP_GAMES = None  # games over which a saved agent's learning rate rises; None: 100, but 0 in your own programs
EPSILON_START = 0.4  # chance of a random move in the first game
EPSILON_GAMES = 80  # games over which that chance falls to zero
GROW_SHARE = None  # the board grows when the snake fills more than this share, such as 0.1; None: never
GROW_LIMIT = 40  # a growing board stops at this many cells a side
VARIANT = None  # another agent: a name from variants/, such as "tabular", or a file of yours, "mine.py"

__all__ = ["Food", "Game", "Player", "Settings", "main", "new_agent", "train"]


@dataclass(frozen=True, kw_only=True)
class Settings(AgentSettings, kit.WithVariant):
    """The constants of both scripts with their limits. `Settings(gamma=0.5)` overrides one."""

    games: int = kit.setting(GAMES, ge=1, le=1_000_000)
    display: bool = kit.setting(DISPLAY)
    speed: float = kit.setting(SPEED, ge=0, le=1_000_000)
    board_width: int = kit.setting(BOARD_WIDTH, ge=4, le=200)
    board_height: int = kit.setting(BOARD_HEIGHT, ge=4, le=200)
    seed: int | None = kit.setting(SEED, ge=0, le=2**32 - 1)
    weights: str | None = kit.setting(WEIGHTS)
    warm_up_games: int | None = kit.setting(WARM_UP_GAMES, ge=0, le=1_000_000)
    epsilon_start: float = kit.setting(EPSILON_START, ge=0, le=1)
    epsilon_games: int = kit.setting(EPSILON_GAMES, ge=0, le=1_000_000)
    grow_share: float | None = kit.setting(GROW_SHARE, gt=0, le=1)
    grow_limit: int = kit.setting(GROW_LIMIT, ge=4, le=200)
    variant: str | None = kit.setting(VARIANT)

    def new_game(self, seed: int | str | None = None) -> "Game":
        size = self.board_width, self.board_height
        return (self.game_class or Game)(*size, seed, grow_share=self.grow_share, grow_limit=self.grow_limit)

    def epsilon(self, games_finished: int) -> float:
        """The chance of a random move, which falls in a straight line to zero."""
        if games_finished >= self.epsilon_games:
            return 0.0
        return self.epsilon_start * (1 - games_finished / self.epsilon_games)

    def get_state(self, game: "Game") -> object:
        return self.state_seen_by(self.agent_class or DQNAgent, game)


class Player:
    """The snake. A cell is (x, y), where x grows to the right and y downward."""

    def __init__(self, body: Iterable[kit.Cell], heading: kit.Cell) -> None:
        self.body = list(body)  # head first
        self.cells = set(self.body)  # the same cells, for quick look-up
        self.heading = heading  # one step forward, such as (1, 0) for right
        self.just_ate = False

    def heading_after(self, action: int) -> kit.Cell:
        x, y = self.heading
        if action == kit.STRAIGHT:
            return x, y
        if action == kit.RIGHT:
            return -y, x
        if action == kit.LEFT:
            return y, -x
        raise ValueError(f"An action is 0 (straight), 1 (right) or 2 (left), not {action!r}.")

    def next_head(self, action: int) -> kit.Cell:
        x, y = self.body[0]
        step_x, step_y = self.heading_after(action)
        return x + step_x, y + step_y

    def move(self, action: int, food: kit.Cell) -> None:
        head = self.next_head(action)
        self.heading = self.heading_after(action)
        self.body.insert(0, head)
        self.cells.add(head)
        self.just_ate = head == food
        if not self.just_ate:
            self.cells.remove(self.body.pop())


class Food:
    """The one piece of food on the board."""

    def __init__(self, position: kit.Cell, seed: int | str | None = None) -> None:
        self.position = position
        self.random = random.Random(seed)


class Game:
    """One game of Snake, in cells. It knows no pixels, window or network."""

    endings: tuple[str, ...] = ("wall", "self", "starved", "won")  # reports list these, and any other that occurs
    crashes: tuple[str, ...] = ("wall", "self")  # these cost CRASH_REWARD
    time_outs: tuple[str, ...] = ("starved",)  # these only cut a game short

    def __init__(
        self,
        width: int = 20,
        height: int = 20,
        seed: int | str | None = None,
        *,
        grow_share: float | None = None,
        grow_limit: int = GROW_LIMIT,
    ) -> None:
        self.width: int = Settings.read_one("board_width", width)
        self.height: int = Settings.read_one("board_height", height)
        # On 20x20 the snake starts at (8, 10) and the food at (11, 9), as in the 2019 study. Other boards scale.
        self.player = Player([(8 * self.width // 20, self.height // 2)], heading=(1, 0))
        self.food = Food((11 * self.width // 20, 9 * self.height // 20), seed)
        self.score = 0
        self.steps = 0
        self.hunger = 0  # moves since the last meal
        self.ending: str | None = None  # until the game is over
        self.grow_share = grow_share
        self.grow_limit = grow_limit
        self.place_food()

    @classmethod
    def from_position(
        cls, width: int, height: int, body: Iterable[Sequence[int]], heading: Sequence[int], food: Sequence[int]
    ) -> "Game":
        """A game in mid-play. `body` is head first, and `heading` is a step such as (1, 0)."""
        game = cls(width, height)
        game.player = Player([(x, y) for x, y in body], (heading[0], heading[1]))
        game.food.position = food[0], food[1]
        game.score = len(game.player.body) - 1
        kit.check_position(game)
        return game

    @property
    def done(self) -> bool:
        """For the learning rule: no more reward can follow. A time-out is not `done`, so loop on `ending`."""
        return bool(self.ending) and self.ending not in self.time_outs

    @property
    def crashed(self) -> bool:
        return self.ending in self.crashes

    def things_to_draw(self) -> dict[kit.Cell, str]:
        """What else the window and recordings show: a colour for each cell, such as {(3, 4): "purple"}."""
        return {}

    def is_wall(self, cell: kit.Cell) -> bool:
        """The one test for walls: moves, the danger bits, the food and the window all follow it."""
        x, y = cell
        return not (0 <= x < self.width and 0 <= y < self.height)

    def danger(self, action: int) -> str | None:
        """What this action would hit: "wall", "self" or nothing. The tail's cell counts as self."""
        head = self.player.next_head(action)
        if self.is_wall(head):
            return "wall"
        return "self" if head in self.player.cells else None

    def is_free(self, cell: kit.Cell) -> bool:
        return cell not in self.player.cells and not self.is_wall(cell)

    def is_full(self) -> bool:
        return not any(self.is_free((x, y)) for x in range(self.width) for y in range(self.height))

    def place_food(self) -> None:
        """Move the food if its cell is taken. Drawing until it fits gives every free cell the same chance."""
        while not self.is_free(self.food.position):
            self.food.position = self.food.random.randrange(self.width), self.food.random.randrange(self.height)

    def step(self, action: int) -> None:
        """Make one move: 0 straight, 1 right, 2 left."""
        if self.ending:
            raise ValueError(f"This game has ended ({self.ending}). Start a new Game.")
        self.ending = self.danger(action)
        self.steps += 1
        if self.ending:
            self.player.just_ate = False
            return
        self.player.move(action, self.food.position)
        self.hunger += 1
        if self.player.just_ate:
            self._eat()
        elif self.hunger >= 2 * self.width * self.height:
            self.ending = "starved"

    def _eat(self) -> None:
        self.score += 1
        self.hunger = 0
        self._grow_board()
        if self.is_full():
            self.ending = "won"
        else:
            self.place_food()

    def _grow_board(self) -> None:
        """Add a column on the right and a row below, until the snake is within its share again."""
        while (
            self.grow_share is not None
            and len(self.player.body) > self.grow_share * self.width * self.height
            and min(self.width, self.height) < self.grow_limit
        ):
            if self.width < self.grow_limit:
                self.width += 1
            if self.height < self.grow_limit:
                self.height += 1


def new_agent(settings: Settings) -> DQNAgent:
    """An untrained agent, or the saved one that WEIGHTS names."""
    agent = (settings.agent_class or DQNAgent)(settings.new_game(), settings, settings.seed)
    if settings.weights:
        kit.start_from_saved(agent, settings)
    return agent


def train(
    agent: DQNAgent, settings: Settings, window: kit.BaseWindow | None = None, games_finished: int = 0
) -> Iterator[kit.GameRecord]:
    """Play and learn, game after game, and yield how each one went."""
    window = window or kit.BaseWindow()  # which shows nothing
    for number in range(games_finished + 1, settings.games + 1):
        game = settings.new_game(None if settings.seed is None else f"train {settings.seed} {number}")
        epsilon = settings.epsilon(games_finished=number - 1)
        if settings.weights:
            kit.warm_up(agent, number, settings.warm_up_games)
        window.start_game(number, epsilon)

        state = agent.get_state(game)
        while not game.ending:
            with kit.noting_q_values(agent, state) as q_values:  # for the window, without asking the network twice
                action = agent.choose_action(state, epsilon)
            window.show(game, state, q_values, action)
            game.step(action)

            reward = agent.set_reward(game)
            next_state = agent.get_state(game)
            with window.showing_update(agent, state, action, reward, next_state, game.done):
                agent.train_short_memory(state, action, reward, next_state, game.done)
            agent.remember(state, action, reward, next_state, game.done)
            state = next_state

        window.end_game(game)
        window.wait_for(agent.replay_new)  # runs the replay while the window keeps answering
        yield kit.GameRecord(number, game.score, game.steps, game.ending, epsilon)


@kit.command  # turns a mistake into one message
def main(arguments: Sequence[str] | None = None) -> int:
    """Do what `python snakeClass.py ARGUMENTS` does, and return its exit code."""
    with (
        kit.open_run(Settings, new_agent, arguments) as run,  # the settings, the agent, and a folder in runs/
        run.open_window() as window,  # pygame draws the board and the panel
    ):
        for record in train(run.agent, run.settings, window, run.games_finished):
            run.add(record)  # prints the score, and now and then saves a checkpoint
            if run.is_stopped:
                break
        window.wait_for(run.save)
        window.wait_for(run.plot_and_sum_up)  # seaborn and Matplotlib draw the score curve
        window.show_picture(run.curve)
    return run.exit_code


if __name__ == "__main__":
    sys.exit(main())
