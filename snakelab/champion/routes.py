"""Breadth-first searches over the board, from which the senses are read.

A grid holds, for each cell, the number of moves during which it stays blocked: 0 for a free cell, 1 for the tail.
A search blocks the cells that it has visited, so it uses its grid up. The inner loops write every neighbour into
the queue and only then decide whether it counts: an `if` there, which no processor can predict, is far slower.
"""

from typing import Any

import numpy as np

from snakelab.champion.arena import ROW, cell_at
from snakelab.champion.machine_code import jit

BLOCKED = 30_000  # for good
NOWHERE = -1
LANE = np.dtype([("across", np.int8), ("along", np.int8)])
VISIT = np.dtype([("cell", np.uint16), ("moves", np.uint16), ("came_from", np.uint16), ("was_free", np.uint16)])


@jit
def draw_lanes(lanes: Any, width: int, height: int, zigzag: bool) -> None:
    """For each cell, the two steps that are in lane: right on even rows, left on odd; down on odd columns, up on even.

    An odd side has a first row or column to spare, the rim, and the counting starts after it. The rim and its
    neighbour run the same way. With `zigzag` they merge into one lane that weaves between them: a step of 0 is none.
    """
    odd_x, odd_y = width % 2, height % 2
    for y in range(height):
        for x in range(width):
            across = 1 if y % 2 == odd_y or y == 0 else -1
            along = -ROW if x % 2 == odd_x or x == 0 else ROW
            if zigzag and odd_x and x < 2 and (x + y) % 2 == odd_y and (x, y) != (0, odd_y):
                along = 0
            if zigzag and odd_y and y < 2 and (x + y) % 2 != odd_x and (x, y) != (0, 0):
                across = 0
            lanes[cell_at(x, y)].across, lanes[cell_at(x, y)].along = across, along


@jit
def lane_steps(lanes: Any, cell: int) -> tuple[int, int]:
    return lanes[cell].across, lanes[cell].along


@jit
def is_in_lane(lanes: Any, cell: int, next_cell: int) -> bool:
    across, along = lane_steps(lanes, cell)
    return (next_cell == cell + across) | (next_cell == cell + along)


@jit
def draw_walls(grid: Any, width: int, height: int) -> None:
    for cell in range(ROW * (height + 2)):
        grid[cell] = BLOCKED
    for y in range(height):
        row = grid[cell_at(0, y) :]
        for x in range(width):
            row[x] = 0


@jit
def draw_snake(grid: Any, walls: Any, body: Any) -> None:
    for cell in range(len(walls)):
        grid[cell] = walls[cell]
    for place in range(len(body)):
        grid[body[place]] = len(body) - place


@jit
def flood(grid: Any, queue: Any, start: int, food: int) -> tuple[Any, int, int]:
    """Spread through free cells in all four directions, as if the body stood still.

    Returns their number, the moves to the food or NOWHERE, and the least wait for a body cell beside them.
    """
    queue[0].cell, queue[0].moves = start, 0
    done, found = np.uint32(0), np.uint32(1)
    to_food, least_wait = NOWHERE, BLOCKED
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
            queue[found].cell, queue[found].moves = neighbour, moves + 1
            found += np.uint32(wait == 0)
    return np.int64(found) - 1, to_food, least_wait


@jit
def lane_room(lanes: Any, grid: Any, queue: Any, start: int, enough: int) -> int:
    """How many free cells the lanes lead to if the body stands still, counting up to `enough`."""
    queue[0].cell = start
    done, found = 0, 1
    while done < found <= enough:
        cell = queue[done].cell
        done += 1
        for step in lane_steps(lanes, cell):
            neighbour = np.uint16(cell + step)
            queue[found].cell = neighbour
            found += grid[neighbour] == 0
            grid[neighbour] = BLOCKED
    return min(found - 1, enough)


@jit
def follow_lanes(lanes: Any, grid: Any, queue: Any, start: int, goal: int) -> tuple[Any, int, int]:
    """Spread along the lanes, entering a body cell if the tail will have passed it by then.

    Returns the goal's place in the queue or NOWHERE, and the number of free cells reached with the sum of their moves.
    """
    queue[0].cell, queue[0].moves, queue[0].was_free = start, 0, 0
    grid[start] = BLOCKED
    done, found = np.uint32(0), np.uint32(1)
    free_cells = sum_of_moves = 0
    while done < found:
        cell, moves = queue[done].cell, queue[done].moves
        if cell == goal:
            return np.int64(done), free_cells, sum_of_moves
        free_cells += queue[done].was_free
        sum_of_moves += queue[done].was_free * moves
        for step in lane_steps(lanes, cell):
            neighbour = np.uint16(cell + step)
            wait = grid[neighbour]
            is_open = wait <= moves
            grid[neighbour] = max(wait, is_open * BLOCKED)
            visit = queue[found]
            visit.cell, visit.moves, visit.came_from, visit.was_free = neighbour, moves + 1, done, wait == 0
            found += np.uint32(is_open)
        done += np.uint32(1)
    return NOWHERE, free_cells, sum_of_moves
