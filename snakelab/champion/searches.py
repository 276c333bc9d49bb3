"""The lanes of a board, and the breadth-first searches from which senses.py reads its numbers.

A grid holds, for each cell, the number of moves during which it stays blocked: 0 for a free cell, 1 for the tail.
A search blocks the cells that it has visited, so it uses its grid up. The inner loops write every neighbour into
the queue and only then decide whether it counts: an `if` there, which no processor can predict, is far slower.
"""

import numpy as np

from snakelab.champion.arena import GRID_CELLS, ROW, cell_at
from snakelab.champion.machine_code import jit

BLOCKED = 30_000  # in a grid: for good
NOWHERE = -1
ENOUGH_ROOM = 32  # cells; with more, the tail is no danger
LANE = np.dtype([("across", np.int8), ("along", np.int8)])  # a cell's two steps: in its row, and in its column
VISIT = np.dtype([("cell", np.uint16), ("moves", np.uint16), ("came_from", np.uint16), ("was_free", np.uint16)])
# Room to work in. The caller makes it: made in compiled code, it doubles the time.
DESK = np.dtype(
    [
        ("cells", np.int64),  # how much of each grid the present board uses
        ("walls", np.uint16, GRID_CELLS),  # the grid of the empty board
        ("lanes", LANE, GRID_CELLS),
        ("grid", np.uint16, GRID_CELLS),  # the grid with a snake on it
        ("queue", VISIT, GRID_CELLS),
        ("trail", np.uint16, 2 * GRID_CELLS),  # the body lies in the second half, and moves to come are laid before it
    ],
    align=True,
)


@jit
def draw_board(desk: np.record, width: int, height: int, zigzag: bool) -> None:
    """The walls, and each cell's two lanes: right on even rows, left on odd; down on odd columns, up on even.

    An odd side has a first row or column to spare, the rim, and the counting starts after it. The rim and its
    neighbour run the same way. With `zigzag` they merge into one lane that weaves between them: a step of 0 is none.
    """
    desk.cells = ROW * (height + 2)
    desk.walls[: desk.cells] = BLOCKED
    odd_x, odd_y = width % 2, height % 2
    for y in range(height):
        for x in range(width):
            across = 1 if y % 2 == odd_y or y == 0 else -1
            along = -ROW if x % 2 == odd_x or x == 0 else ROW
            if zigzag and odd_x and x < 2 and (x + y) % 2 == odd_y and (x, y) != (0, odd_y):
                along = 0
            if zigzag and odd_y and y < 2 and (x + y) % 2 != odd_x and (x, y) != (0, 0):
                across = 0
            cell = cell_at(x, y)
            desk.walls[cell] = 0
            desk.lanes[cell].across = across
            desk.lanes[cell].along = along


@jit
def lane_steps(lanes: np.ndarray, cell: int) -> tuple[int, int]:
    """The two steps by which the lanes leave a cell. One of them may lead into a wall, or be 0."""
    return lanes[cell].across, lanes[cell].along


@jit
def is_in_lane(lanes: np.ndarray, cell: int, next_cell: int) -> bool:
    """Whether the step between these two cells goes the way that its row or column runs."""
    return (next_cell == cell + lanes[cell].across) | (next_cell == cell + lanes[cell].along)


@jit
def draw_snake(desk: np.record, body: np.ndarray) -> np.ndarray:
    """A fresh grid with the walls and this body. It is the desk's only one, so each search needs a new call."""
    for cell in range(desk.cells):
        desk.grid[cell] = desk.walls[cell]
    for place in range(len(body)):
        desk.grid[body[place]] = len(body) - place
    return desk.grid


@jit
def flood(grid: np.ndarray, queue: np.ndarray, start: int, food: int) -> tuple[np.int64 | int, int, int]:
    """Spread through free cells in all four directions, as if the body stood still.

    Returns their number, the moves to the food or NOWHERE, and the least wait for a body cell beside them.
    """
    queue[0].cell = start
    queue[0].moves = 0
    done = np.uint32(0)  # unsigned, so that Numba need not test for an index that counts from the end
    found = np.uint32(1)
    to_food = NOWHERE
    least_wait = BLOCKED
    while done < found:
        cell, moves = queue[done].cell, queue[done].moves
        done += np.uint32(1)
        if cell == food:
            to_food = moves
        for step in (1, -1, ROW, -ROW):
            neighbour = np.uint16(cell + step)
            wait = grid[neighbour]
            least_wait = min(least_wait, wait if wait else BLOCKED)
            grid[neighbour] = BLOCKED
            queue[found].cell = neighbour
            queue[found].moves = moves + 1
            found += np.uint32(wait == 0)
    return np.int64(found) - 1, to_food, least_wait


@jit
def lane_room(desk: np.record, grid: np.ndarray, start: int) -> int:
    """How many free cells the lanes lead to if the body stands still, counting up to ENOUGH_ROOM."""
    desk.queue[0].cell = start
    done = 0
    found = 1
    while done < found <= ENOUGH_ROOM:
        cell = desk.queue[done].cell
        done += 1
        for step in lane_steps(desk.lanes, cell):
            neighbour = np.uint16(cell + step)
            desk.queue[found].cell = neighbour
            found += grid[neighbour] == 0
            grid[neighbour] = BLOCKED
    return min(found - 1, ENOUGH_ROOM)


@jit
def follow_lanes(desk: np.record, grid: np.ndarray, start: int, goal: int) -> tuple[np.int64 | int, int, int]:
    """Spread along the lanes, entering a body cell if the tail will have passed it by then.

    Returns the goal's place in the queue or NOWHERE, and the number of free cells reached with the sum of their moves.
    """
    desk.queue[0].cell = start
    desk.queue[0].moves = 0
    desk.queue[0].was_free = 0
    grid[start] = BLOCKED
    done = np.uint32(0)
    found = np.uint32(1)
    free_cells = sum_of_moves = 0
    while done < found:
        cell, moves = desk.queue[done].cell, desk.queue[done].moves
        if cell == goal:
            return np.int64(done), free_cells, sum_of_moves
        free_cells += desk.queue[done].was_free
        sum_of_moves += desk.queue[done].was_free * moves
        for step in lane_steps(desk.lanes, cell):
            neighbour = np.uint16(cell + step)
            wait = grid[neighbour]
            is_open = wait <= moves
            grid[neighbour] = max(wait, is_open * BLOCKED)  # a closed cell may still open for a later visit
            visit = desk.queue[found]
            visit.cell = neighbour
            visit.moves = moves + 1
            visit.came_from = done
            visit.was_free = wait == 0
            found += np.uint32(is_open)
        done += np.uint32(1)
    return NOWHERE, free_cells, sum_of_moves
