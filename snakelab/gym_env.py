"""`gymnasium.make("snakelab:Snake-v0")`: the same `Game`, for other learners. It needs no TensorFlow."""

import functools
import itertools
import time
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces

from DQN import DQNAgent
from snakeClass import Game, Settings, new_agent
from snakekit.agent.game_view import ACTIONS
from snakekit.agent.only_settings import with_only_settings
from snakekit.agent.state import ELEVEN_BITS, names_of
from snakekit.system.console import UserError
from snakekit.system.stopping import StopRequest
from snakelab.players.base import GreedyAgent
from snakelab.players.measure import moves

if TYPE_CHECKING:
    from snakekit.display.window import Display

_PICTURE_SIDE = 480  # pixels
_TRIAL_MOVES = 500
_plain_settings = functools.cache(Settings)
_LARGEST = float(np.finfo(np.float32).max)


def observe(game: Game, observation: str = "bits") -> np.ndarray:
    """What the environment gives for this game, so that a policy which was trained there can play here."""
    if observation not in ("bits", "grid"):
        raise ValueError(f'observation is {observation!r}, but must be "bits" or "grid".')
    if observation == "bits":
        return np.array(_plain_settings().get_state(game), np.float32)
    grid = np.zeros((3, game.height, game.width), np.float32)
    head, food, body = grid
    food_x, food_y = game.food.position
    xs, ys = zip(*game.player.body, strict=True)
    head[ys[0], xs[0]] = 1
    food[food_y, food_x] = game.ending != "won"
    body[ys, xs] = np.arange(len(xs), 0, -1) / len(xs)
    return grid


class SnakeEnv(gymnasium.Env[np.ndarray, Any]):
    """Arguments left out come from the scripts' constants.

    `observation="bits"` gives `get_state`. `"grid"` gives three planes of height × width: the head, the
    food, and the body, where each cell holds the share of the snake's length until the tail leaves it.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 15}  # noqa: RUF012  (as Gymnasium has it)

    def __init__(
        self,
        *,
        observation: str = "bits",
        width: int | None = None,
        height: int | None = None,
        food_reward: float | None = None,
        crash_reward: float | None = None,
        variant: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        observe(Game(), observation)  # which refuses an unknown one
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f'render_mode is {render_mode!r}, but must be "rgb_array", "human" or None.')
        given: dict[str, Any] = {
            "board_width": width,
            "board_height": height,
            "food_reward": food_reward,
            "crash_reward": crash_reward,
            "variant": variant,
        }
        given = {name: value for name, value in given.items() if value is not None}
        self._settings = Settings(grow_share=None, weights=None, **given)
        self._agent = with_only_settings(self._settings.agent_class or DQNAgent, self._settings)
        self._is_grid = observation == "grid"
        self._display: Display | None = None
        self.render_mode = render_mode
        self.game = self._settings.new_game()
        self.action_space = spaces.Discrete(len(ACTIONS))
        low, high = (0, 1) if self._is_grid or self._gives_the_bits() else (-_LARGEST, _LARGEST)
        self.observation_space = spaces.Box(low, high, self._observe().shape, np.float32)

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[np.ndarray, dict[str, object]]:
        """Start a new game. A seed fixes where the food lands in it, and in the games after it."""
        super().reset(seed=seed)
        self.game = self._settings.new_game(int(self.np_random.integers(2**63)))
        if self.render_mode == "human":
            self.render()
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, object]]:
        """One move: 0 straight, 1 right, 2 left. A time-out is `truncated`, and any other ending `terminated`."""
        self.game.step(action)
        if self.render_mode == "human":
            self.render()
        try:
            reward = self._agent.set_reward(self.game)
        except UserError:  # building an agent loads TensorFlow, so that waits until set_reward needs more than settings
            self._agent = new_agent(self._settings)
            reward = self._agent.set_reward(self.game)
        is_time_out = bool(self.game.ending) and not self.game.done
        return self._observe(), float(reward), self.game.done, is_time_out, self._info()

    def render(self) -> Any:
        """With "rgb_array", the board as rows of pixels. With "human", None: the board is shown in a window."""
        if self.render_mode is None:
            return None
        from snakelab.board import picture_of  # late, so that learning needs no pygame

        pixels, _ = picture_of(self.game, _PICTURE_SIDE)
        if self.render_mode == "rgb_array":
            return pixels
        self._show(pixels)
        return None

    def close(self) -> None:
        if self._display:
            self._display.close()
            self._display = None

    def _show(self, pixels: np.ndarray) -> None:
        """Keep a picture in the window for the time of one frame."""
        from snakekit.display.paint import pygame
        from snakekit.display.window import Display

        self._display = self._display or Display((_PICTURE_SIDE, _PICTURE_SIDE), StopRequest())
        self._display.canvas = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
        self._display.flip()
        time.sleep(1 / self.metadata["render_fps"])
        self._display.pressed_keys()
        if self._display.stop.requested:  # the learner's loop is not ours to end, so it goes on unseen
            self.close()
            self.render_mode = None

    def _gives_the_bits(self) -> bool:
        """Whether get_state gives the 11 bits in a trial game. Nothing tells the bounds of any other state."""
        game = self._settings.new_game(0)
        trial = itertools.islice(moves(game, GreedyAgent().act), _TRIAL_MOVES)
        states = (np.asanyarray(self._settings.get_state(game)) for _ in trial)
        return all(tuple(names_of(state)) == ELEVEN_BITS and set(state.tolist()) <= {0, 1} for state in states)

    def _observe(self) -> np.ndarray:
        game = self.game
        return observe(game, "grid") if self._is_grid else np.array(self._settings.get_state(game), np.float32)

    def _info(self) -> dict[str, object]:
        return {"score": self.game.score, "ending": self.game.ending}
