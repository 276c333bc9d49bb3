"""The rules of the 2018 program, faults included.

The 2019 study ran that program, and this project corrects it in several places. This variant puts the old behaviour
back, to measure what the corrections change. Only its hang and its crash stay out: a circling snake is stopped in
the end, and a full board is a win.

Source: the departures from the 2018 program, in docs/learning.md.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Game, Player

MEMORY_SIZE = 2_000_000  # the old memory had no limit; a run does not reach this one
PATIENCE: kit.Count = 5000  # moves without food until a game is stopped; the old program never stopped it


class LatePlayer(Player):
    """A snake that grows late: only when its tail passes the cell of the meal."""

    def move(self, action: int, food: kit.Cell) -> None:
        """The move after a meal lays a second segment on its cell. The tail will rest there for one move."""
        if self.just_ate:
            self.body.insert(0, self.body[0])
        self.body = [self.next_head(action), *self.body[:-1]]
        self.heading = self.heading_after(action)
        self.cells = set(self.body)
        self.just_ate = self.body[0] == food


class OldGame(Game):
    """The game as it was in 2018."""

    settings: Any  # the run's settings, with one for each constant above

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.player = LatePlayer(self.player.body, self.player.heading)

    def place_food(self) -> None:
        """Food was drawn in pixels, 20 to a cell, and only one pixel of the last column and row could come up."""
        cell_pixels = 20
        while not self.is_free(self.food.position):
            pixel_x = self.food.random.randint(0, cell_pixels * (self.width - 1))
            pixel_y = self.food.random.randint(0, cell_pixels * (self.height - 1))
            self.food.position = pixel_x // cell_pixels, pixel_y // cell_pixels

    def step(self, action: int) -> None:
        """The opening move always goes straight, and the snake starves only after PATIENCE moves without food."""
        super().step(action if self.steps else kit.STRAIGHT)
        if self.ending in (None, "starved"):
            self.ending = "starved" if self.hunger >= self.settings.patience else None


class OldAgent(DQNAgent):
    """The agent as it was in 2018."""

    is_opening = True  # until the first move of a game has been remembered

    @staticmethod
    def get_state(game: kit.GameView) -> np.ndarray:
        """The side danger bits miss the right-hand wall."""
        state = DQNAgent.get_state(game)
        for side in (kit.RIGHT, kit.LEFT):  # the first three bits are the dangers of the three actions
            if game.player.next_head(side)[0] == game.width:
                state[side] = 0
        return state

    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """Learn from each move as it is made, but not from the opening move."""
        if not self.is_opening:
            super().train_short_memory(state, action, reward, next_state, done)

    def remember(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        """The opening move is remembered as the straight move that it was, and a second replay follows it."""
        super().remember(state, kit.STRAIGHT if self.is_opening else action, reward, next_state, done)
        if self.is_opening:
            self.replay_new()
            self.is_opening = False

    def replay_new(self) -> None:
        """A memory that is small enough is replayed whole, and in its order."""
        if len(self.memory) <= self.settings.replay_samples:
            every_move = self.memory.batch(range(len(self.memory)))
            kit.update_in_batches(self, every_move, self.settings.batch_size)
        else:
            super().replay_new()
        self.is_opening = True
