"""A maze: walls inside the board.

This variant changes the game and leaves the agent alone. `Game.is_wall` is the one test for walls, so crashes, the
danger bits, the food and the window all follow this one method. The 11 bits show a wall only when it is next to the
head, so the snake must learn to feel its way along it when the food is on the other side.

Source: the grid worlds of Sutton and Barto, Reinforcement Learning (2nd edition), section 8.2.
"""

from functools import cached_property

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Game

# The shared settings of docs/variants.md. Several variants use them, so that only their ideas differ.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200

# Draw your own. It is stretched to fit the board. The snake starts left of the middle, so keep that free.
plan = [
    "..........",
    "..........",
    "..##..##..",
    "..........",
    "..........",
    "..........",
    "..........",
    "..##..##..",
    "..........",
    "..........",
]


class MazeGame(Game):
    """The usual game, on a board with the walls of `plan`."""

    @cached_property  # worked out once, so the walls stay where they are if the board grows
    def inner_walls(self) -> set[kit.Cell]:
        """The cells of the board that fall on a # of the plan."""
        walls = set()
        for y in range(self.height):
            row = plan[y * len(plan) // self.height]
            for x in range(self.width):
                if row[x * len(plan[0]) // self.width] == "#":
                    walls.add((x, y))
        return walls

    def is_wall(self, cell: kit.Cell) -> bool:
        """The maze's walls count just as the board's edge does."""
        return cell in self.inner_walls or super().is_wall(cell)


class MazeAgent(DQNAgent):
    """The usual agent. It is told nothing about the maze."""
