"""The rules of `Game` again, compiled, for hundreds of games side by side. A test holds the two equal."""

import itertools
from collections.abc import Sequence

import numpy as np

from snakeClass import Game
from snakekit import LEFT, RIGHT, STRAIGHT, UserError
from snakelab.champion.machine_code import jit

# A cell is one number, ROW * (y + 1) + x + 1, so a step is +1, -1, +ROW or -ROW, and walls have numbers too.
ROW = 64
LARGEST_SIDE = 60
GRID_CELLS = ROW * (LARGEST_SIDE + 2)  # cell numbers stay below this, those of the walls too
PLAYING = -1  # the ending of a game that has none yet
WALL, SELF, STARVED, WON = range(4)  # in the order of Game.endings

_NUMBERS = ("width", "height", "length", "heading", "food", "hunger", "steps", "ending")
# One game. Its body is head first, and only the first `length` cells of it count.
POSITION = np.dtype([*((name, np.int32) for name in _NUMBERS), ("body", np.uint16, LARGEST_SIDE**2)])


def check_side(side: int) -> None:
    """Refuse a board whose cells would not fit the numbering."""
    if side > LARGEST_SIDE:
        raise UserError(f"A champion plays on up to {LARGEST_SIDE} cells a side, not {side}. Use a smaller board.")


def positions_of(games: Sequence[Game]) -> np.ndarray:
    """The games as an array of POSITION, the form that compiled code reads. Each counts as still playing."""
    check_side(max(max(game.width, game.height) for game in games))
    # The (x, y) of every body cell. Going through bytes is far quicker than np.array on a list of pairs.
    cells = itertools.chain.from_iterable(game.player.body for game in games)
    coordinates = np.frombuffer(bytes(itertools.chain.from_iterable(cells)), np.uint8).reshape(-1, 2)
    numbers = []
    for game in games:
        x, y = game.player.heading
        food = cell_at(*game.food.position)
        heading = ROW * y + x
        length = len(game.player.body)
        numbers.append((game.width, game.height, length, heading, food, game.hunger, game.steps, PLAYING))
    bodies = cell_at(0, 0) + coordinates @ (1, ROW)
    return unpack(np.array(numbers), bodies)


def pack(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a checkpoint: a row of numbers for each game, and all the bodies end to end."""
    is_used = np.arange(LARGEST_SIDE**2) < positions["length"][:, None]
    return np.array(positions[list(_NUMBERS)].tolist()), positions["body"][is_used]


def unpack(numbers: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    """The array of POSITION that `pack` made these two from."""
    positions = np.zeros(len(numbers), POSITION)
    for name, column in zip(_NUMBERS, numbers.T, strict=True):
        positions[name] = column
    longest = positions["length"].max()
    is_used = np.arange(longest) < positions["length"][:, None]
    positions["body"][:, :longest][is_used] = bodies
    return positions


@jit
def cell_at(x: int, y: int) -> int:
    """The number of the cell that `Game` calls (x, y)."""
    return ROW * (y + 1) + x + 1


@jit
def is_on_board(game: np.record, x: int, y: int) -> bool:
    """Here x and y count from 1, as `cell % ROW` and `cell // ROW` give them: 0 is the wall."""
    return 1 <= x <= game.width and 1 <= y <= game.height


@jit
def turned(heading: int, action: int) -> int:
    """The heading after an action. A heading is the step from one cell's number to the next: ±1 or ±ROW."""
    if action == STRAIGHT:
        return heading
    right = heading * ROW if abs(heading) == 1 else -heading // ROW
    return right if action == RIGHT else -right


@jit
def danger(game: np.record, action: int) -> int:
    """What the action would hit: WALL, SELF, or PLAYING for nothing. The tail's cell counts as SELF."""
    head = game.body[0] + turned(game.heading, action)
    if not is_on_board(game, head % ROW, head // ROW):
        return WALL
    return SELF if _is_on_body(game, head) else PLAYING


@jit
def step(game: np.record, action: int, random: np.random.Generator) -> None:
    """Make one move in place, as `Game.step` does. Only the new food differs, since it is drawn from `random`."""
    game.ending = danger(game, action)
    game.steps += 1
    if game.ending != PLAYING:
        return
    game.heading = turned(game.heading, action)
    head = game.body[0] + game.heading
    game.hunger += 1
    if head == game.food:
        game.length += 1
        game.hunger = 0
    for place in range(game.length - 1, 0, -1):
        game.body[place] = game.body[place - 1]
    game.body[0] = head

    if game.length == game.width * game.height:
        game.ending = WON
    elif game.hunger >= 2 * game.width * game.height:
        game.ending = STARVED
    elif head == game.food:
        while _is_on_body(game, game.food):
            game.food = cell_at(int(random.random() * game.width), int(random.random() * game.height))


@jit
def play_to_next_choice(positions: np.ndarray, actions: np.ndarray, random: np.random.Generator) -> None:
    """In each game make the given move, and go on for as long as there are no two safe moves to choose from.

    A forced move teaches nothing, so the network is not asked about it. A game that ends is left as it ended.
    """
    for index, game in enumerate(positions):
        action = actions[index]
        safe_moves = 0
        while game.ending == PLAYING and safe_moves < 2:
            step(game, action, random)
            safe_moves = 0
            for candidate in (STRAIGHT, RIGHT, LEFT):
                if danger(game, candidate) == PLAYING:
                    action = candidate
                    safe_moves += 1


@jit
def _is_on_body(game: np.record, cell: int) -> bool:
    body = game.body
    wanted = np.uint16(cell)
    found = False
    for place in range(game.length):
        found |= body[place] == wanted  # with no early exit, the processor compares 16 cells at once
    return found
