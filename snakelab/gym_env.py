"""`gymnasium.make("snakelab:Snake-v0")`: the same `Game`, for other learners. It needs no TensorFlow."""

import functools
import itertools
import time
from typing import Any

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

_PICTURE_SIZE = (480, 480)
_TRIAL_MOVES = 500
_plain_settings = functools.cache(Settings)
_LARGEST = float(np.finfo(np.float32).max)


def observe(game: Game, observation: str = "bits") -> np.ndarray:
    """What the environment gives for this game, so that a policy which was trained there can play here."""
    if observation not in ("bits", "grid"):
        raise ValueError(f'observation is {observation!r}, but must be "bits" or "grid".')
    if observation == "bits":
        return np.array(_plain_settings().get_state(game), np.float32)
    head, food, body = grid = np.zeros((3, game.height, game.width), np.float32)
    xs, ys = zip(*game.player.body, strict=True)
    head[ys[0], xs[0]] = 1
    food[game.food.position[::-1]] = game.ending != "won"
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
        board = {"board_width": width, "board_height": height}
        given: dict[str, Any] = {**board, "food_reward": food_reward, "crash_reward": crash_reward, "variant": variant}
        given = {name: value for name, value in given.items() if value is not None}
        self._settings = Settings(grow_share=None, weights=None, **given)
        self._agent = with_only_settings(self._settings.agent_class or DQNAgent, self._settings)
        self._is_grid = observation == "grid"
        self._display: Any = None
        self.render_mode = render_mode
        self.game = self._settings.new_game()
        self.action_space = spaces.Discrete(len(ACTIONS))
        low, high = (0, 1) if self._is_grid or self._gives_the_bits() else (-_LARGEST, _LARGEST)
        self.observation_space = spaces.Box(low, high, self._observe().shape, np.float32)

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[np.ndarray, dict[str, object]]:
        super().reset(seed=seed)
        self.game = self._settings.new_game(int(self.np_random.integers(2**63)))
        if self.render_mode == "human":
            self.render()
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, object]]:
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
        if self.render_mode is None:
            return None
        from snakekit.display import drawing, paint, window  # late, so that learning needs no pygame
        from snakekit.display.paint import pygame

        picture = pygame.Surface(_PICTURE_SIZE)
        picture.fill(paint.BACKGROUND)
        drawing.draw_board(picture, picture.get_rect(), self.game)
        if self.render_mode == "rgb_array":
            return pygame.surfarray.array3d(picture).swapaxes(0, 1)
        self._display = self._display or window.Display(_PICTURE_SIZE, StopRequest())
        self._display.canvas = picture
        self._display.flip()
        time.sleep(1 / self.metadata["render_fps"])
        self._display.pressed_keys()
        if self._display.stop.requested:  # the learner's loop is not ours to end, so it goes on unseen
            self.close()
            self.render_mode = None
        return None

    def close(self) -> None:
        if self._display:
            self._display.close()
            self._display = None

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
