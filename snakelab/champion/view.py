"""What `champion-view` is told about each safe move: a few cells around the head, and where things lie.

All of it is as it will be after the move, and turned so that the heading is up. Nothing here searches the board.
"""

import numpy as np

from snakekit.agent.game_view import LEFT, RIGHT, STRAIGHT
from snakelab.champion.arena import GRID_CELLS, ROW, is_on_board, turned
from snakelab.champion.machine_code import jit
from snakelab.champion.sense_names import PLANES, VIEW_NUMBERS, VIEW_SIDE

_BLOCKED, _CLEARS, _AGE, _RUNS_UP, _RUNS_RIGHT = range(len(PLANES))
# The inputs that follow the cells.
_REST = np.dtype(
    [
        ("food", np.float32, (2, 4)),  # how far ahead and how far to the right, each in four forms
        ("tail", np.float32, (2, 4)),
        ("walls", np.float32, 4),  # ahead, right, behind, left
        *((name, np.float32) for name in VIEW_NUMBERS),
        ("even", np.float32, 4),
    ]
)
_OTHER_INPUTS = _REST.itemsize // np.dtype(np.float32).itemsize


def sense_view(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each game and move: the inputs, and whether the move is safe. A fatal one has only zeros."""
    cell_inputs = len(PLANES) * VIEW_SIDE**2
    inputs = np.zeros((len(positions), 3, cell_inputs + _OTHER_INPUTS), np.float32)
    safe = np.zeros((len(positions), 3), bool)
    # These two share the memory of `inputs`, so filling them fills it.
    cells = inputs[..., :cell_inputs].reshape(len(positions), 3, -1, VIEW_SIDE, VIEW_SIDE)
    rest = inputs[..., cell_inputs:].view(_REST)[..., 0]
    _look(positions, cells, rest, safe, np.zeros(GRID_CELLS, np.int16))
    return inputs, safe


@jit
def _look(positions: np.ndarray, cells: np.ndarray, rest: np.ndarray, safe: np.ndarray, places: np.ndarray) -> None:
    """Fill in `cells`, `rest` and `safe` for every move of every game.

    `places` is a grid of zeros to work in. While a game is looked at, it gives each body cell its place behind the
    head after a move: 1 for the neck.
    """
    for index, game in enumerate(positions):
        for place in range(game.length):
            places[game.body[place]] = place + 1
        for action in (STRAIGHT, RIGHT, LEFT):
            up = turned(game.heading, action)
            head = game.body[0] + up
            safe[index, action] = is_on_board(game, head % ROW, head // ROW) and places[head] == 0
            if safe[index, action]:
                length = game.length + 1 if head == game.food else game.length
                _see_cells(cells[index, action], game, head, up, length, places)
                _see_the_rest(rest[index, action], game, head, up, length, action)
        for place in range(game.length):
            places[game.body[place]] = 0


@jit
def _see_cells(out: np.ndarray, game: np.record, head: int, up: int, length: int, places: np.ndarray) -> None:
    """One move's picture, by plane, row and column. `head`, `up` and `length` are as they will be after it."""
    side = out.shape[1]
    right = turned(up, RIGHT)
    up_x, up_y = _x_and_y(up)
    for row in range(side):
        for column in range(side):
            ahead = side // 2 - row
            aside = column - side // 2
            x = head % ROW + ahead * up_x - aside * up_y
            y = head // ROW + ahead * up_y + aside * up_x
            cell = ROW * y + x
            if not is_on_board(game, x, y):
                out[_BLOCKED, row, column] = 1
            elif 0 < places[cell] < length:
                place = places[cell]
                next_cell = game.body[place - 2] if place > 1 else head
                onward = next_cell - cell  # the step that the snake took there
                out[_BLOCKED, row, column] = 1
                out[_CLEARS, row, column] = 3 / (2 + length - place)  # 1 for the tail, then less and less
                out[_AGE, row, column] = place / length
                out[_RUNS_UP, row, column] = int(onward == up) - int(onward == -up)
                out[_RUNS_RIGHT, row, column] = int(onward == right) - int(onward == -right)


@jit
def _see_the_rest(out: np.record, game: np.record, head: int, up: int, length: int, action: int) -> None:
    """One move's other inputs: where the food, the tail and the walls lie, and how far the game has come."""
    cells = game.width * game.height
    size = np.sqrt(cells)
    x, y = head % ROW, head // ROW
    tail = game.body[length - 2] if length > 1 else head
    step_x, step_y = _x_and_y(up)
    for way in range(4):  # ahead, right, behind, left
        if way < 2:
            _see_offset(out.food, way, (game.food % ROW - x) * step_x + (game.food // ROW - y) * step_y, size)
            _see_offset(out.tail, way, (tail % ROW - x) * step_x + (tail // ROW - y) * step_y, size)
        to_wall = _cells_to_wall(game, x, y, step_x, step_y)
        out.walls[way] = to_wall / size
        out.even[way] = 1 if to_wall % 2 == 0 else -1  # the hint from which it can learn the lanes
        step_x, step_y = -step_y, step_x  # turn right

    out.eats = head == game.food
    out.filled = length / cells
    out.nearly_full = 4 / (4 + cells - length)
    out.short = 4 / (4 + length)
    out.hunger = 0 if out.eats else (game.hunger + 1) / (2 * cells)
    out.small_board = 4 / size
    out.turns_right = action == RIGHT
    out.turns_left = action == LEFT


@jit
def _cells_to_wall(game: np.record, x: int, y: int, step_x: int, step_y: int) -> int:
    """How many cells lie between (x, y), which count from 1, and the wall in the step's direction."""
    if step_x > 0:
        return game.width - x
    if step_x < 0:
        return x - 1
    if step_y > 0:
        return game.height - y
    return y - 1


@jit
def _see_offset(out: np.ndarray, way: int, offset: int, size: float) -> None:
    """One number in four forms, so that the network can tell both 1 from 2 and near from far."""
    out[way, 0] = np.sign(offset)
    out[way, 1] = offset / size
    out[way, 2] = abs(offset) / size
    out[way, 3] = 1 / offset if offset else 0


@jit
def _x_and_y(step: int) -> tuple[int, int]:
    """A heading of the arena as one of `Game`: (1, 0) for right."""
    return (step, 0) if abs(step) == 1 else (0, step // ROW)
