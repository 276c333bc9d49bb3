"""What the champion is told about each of its three moves. The senses are designed; their worth is learned.

Each `_sense_…` function fills some fields of `out`, which is one move's row of senses. A count is scaled to lie near
0 to 1. The form 4 / (4 + n) does that for a count that matters most when it is small.
"""

import math

import numpy as np

from snakekit.agent.game_view import LEFT, RIGHT, STRAIGHT
from snakelab.champion.arena import GRID_CELLS, PLAYING, ROW, danger, turned
from snakelab.champion.machine_code import jit
from snakelab.champion.searches import (
    DESK,
    ENOUGH_ROOM,
    NOWHERE,
    draw_board,
    draw_snake,
    flood,
    follow_lanes,
    is_in_lane,
    lane_room,
    lane_steps,
)
from snakelab.champion.sense_names import FIRST_LANES, SENSE_NAMES
from snakelab.champion.view import sense_view

_ROW_OF_SENSES = np.dtype([(name, np.float32) for name in SENSE_NAMES["lanes"]])
# Each set of senses begins with the one before it, so their number says which are wanted.
_BITS_END = len(SENSE_NAMES["bits"])
_SPACE_END = len(SENSE_NAMES["space"])
_FIRST_LANES_END = len(FIRST_LANES)
_NEW_HEAD = GRID_CELLS - 1  # the place in the desk's trail just before the present body
_FAR = 2.0  # paces; stands for a distance that is longer, or that has no route


def sense(positions: np.ndarray, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The senses of each game's three moves, in shape (games, 3, names), and which moves are safe, in (games, 3).

    `names` is a value of SENSE_NAMES, or FIRST_LANES. Nothing is searched for a fatal move, so most of its row is 0.
    """
    if names == SENSE_NAMES["view"]:
        return sense_view(positions)
    senses = np.zeros((len(positions), 3), _ROW_OF_SENSES)
    safe = np.zeros((len(positions), 3), bool)
    desk = np.empty(1, DESK)[0]
    _sense_all(positions, len(names), senses, safe, desk)
    numbers = senses.view(np.float32).reshape(len(positions), 3, -1)
    return numbers[:, :, : len(names)], safe


@jit
def pace(cells: int) -> float:
    """The unit of distance. Good play takes about a third of it for each meal, on a board of any size."""
    return cells**0.75


@jit
def _sense_all(positions: np.ndarray, count: int, senses: np.ndarray, safe: np.ndarray, desk: np.record) -> None:
    """Fill in `safe`, and the first `count` fields of `senses`, for every move of every game."""
    zigzag = count > _FIRST_LANES_END
    for index, game in enumerate(positions):
        moves = senses[index]
        is_safe = safe[index]
        for action in (STRAIGHT, RIGHT, LEFT):
            is_safe[action] = danger(game, action) == PLAYING
        if index == 0 or (game.width, game.height) != (positions[index - 1].width, positions[index - 1].height):
            draw_board(desk, game.width, game.height, zigzag)
        old_body = desk.trail[_NEW_HEAD + 1 :]
        for place in range(game.length):
            old_body[place] = game.body[place]

        for action in (STRAIGHT, RIGHT, LEFT):
            _sense_bits(moves[action], game, action, is_safe)
            if is_safe[action] and count > _BITS_END:
                heading = turned(game.heading, action)
                head = game.body[0] + heading
                length = game.length + 1 if head == game.food else game.length
                desk.trail[_NEW_HEAD] = head
                body = desk.trail[_NEW_HEAD : _NEW_HEAD + length]  # as it will be after the move
                _sense_space(moves[action], game, heading, body, desk)
                if count > _SPACE_END:
                    _sense_order(moves[action], game, body, desk.lanes)
                    spare = game.width * game.height % 2 if zigzag else 0  # no closed path covers an odd board
                    _sense_route(moves[action], game, body, desk, spare)
        _compare(moves, is_safe)


@jit
def _sense_bits(out: np.record, game: np.record, action: int, is_safe: np.ndarray) -> None:
    """The 11 bits of DQN.py, before the move, and which move this is."""
    head_y, head_x = game.body[0] // ROW, game.body[0] % ROW
    food_y, food_x = game.food // ROW, game.food % ROW
    out.danger_straight = not is_safe[STRAIGHT]
    out.danger_right = not is_safe[RIGHT]
    out.danger_left = not is_safe[LEFT]
    out.moving_left = game.heading == -1
    out.moving_right = game.heading == 1
    out.moving_up = game.heading == -ROW
    out.moving_down = game.heading == ROW
    out.food_left = food_x < head_x
    out.food_right = food_x > head_x
    out.food_up = food_y < head_y
    out.food_down = food_y > head_y
    out.turns_right = action == RIGHT
    out.turns_left = action == LEFT


@jit
def _sense_space(out: np.record, game: np.record, heading: int, body: np.ndarray, desk: np.record) -> None:
    """How full the board is after the move, how much room the head has, and whether food and tail are in it."""
    head = body[0]
    cells = game.width * game.height
    free = cells - len(body)
    out.eats = head == game.food
    out.filled = len(body) / cells
    out.nearly_full = 4 / (4 + free)
    out.hunger = 0 if out.eats else (game.hunger + 1) / (2 * cells)
    out.small_board = 4 / np.sqrt(cells)
    out.odd_sides = (game.width % 2 + game.height % 2) / 2

    grid = draw_snake(desk, body)
    out.open_ahead = grid[head + heading] == 0
    out.open_right = grid[head + turned(heading, RIGHT)] == 0
    out.open_left = grid[head + turned(heading, LEFT)] == 0
    room, to_food, least_wait = flood(grid, desk.queue, head, game.food)
    out.room = room / free if free else 1
    out.cramped = 4 / (4 + room)
    out.sees_tail = least_wait == 1
    out.slack = np.tanh((room - least_wait + 0.5) / 4)  # above 0 if the room lasts until the body opens a way
    out.sees_food = to_food != NOWHERE
    out.distance = min(to_food / pace(cells), _FAR) if out.sees_food else _FAR


@jit
def _sense_order(out: np.record, game: np.record, body: np.ndarray, lanes: np.ndarray) -> None:
    """How much of the body lies out of lane, and for how long it will."""
    strays = 0  # steps of the body that are out of lane
    newest = len(body)  # the place of the one that is nearest the head
    for place in range(len(body) - 1):
        is_stray = not is_in_lane(lanes, body[place + 1], body[place])
        strays += is_stray
        newest = min(newest, place if is_stray else len(body))
    out.in_lane = is_in_lane(lanes, game.body[0], body[0])
    out.on_rim = body[0] % ROW <= game.width % 2 or body[0] // ROW <= game.height % 2
    out.orderly = strays == 0
    out.strays = strays / (strays + 4)
    out.stray_time = (len(body) - newest) / (game.width * game.height)


@jit
def _sense_route(out: np.record, game: np.record, body: np.ndarray, desk: np.record, spare: int) -> None:
    """The shortest way to the food along the lanes, and how the board would look at its end."""
    cells = game.width * game.height
    grid = draw_snake(desk, body)
    across, along = lane_steps(desk.lanes, body[0])
    out.lane_exits = ((grid[body[0] + across] == 0) + (grid[body[0] + along] == 0)) / 2
    room = lane_room(desk, grid, body[0])
    out["squeeze"] = _squeeze(room, cells - len(body), spare)  # out.squeeze would be NumPy's method

    place, _, _ = follow_lanes(desk, draw_snake(desk, body), body[0], game.food)
    out.has_route = place != NOWHERE
    out.route = _FAR
    if out.has_route:
        out.route = min(desk.queue[place].moves / pace(cells), _FAR)
        # Lay the route before the head, from the food backward. The body is then as it will be after the meal.
        start = _NEW_HEAD - desk.queue[place].moves
        for laid in range(start, _NEW_HEAD):
            desk.trail[laid] = desk.queue[place].cell
            place = desk.queue[place].came_from
        body = desk.trail[start : start + game.length + 1]

    free = cells - len(body)
    room = lane_room(desk, draw_snake(desk, body), body[0])
    out.next_cramped = 4 / (4 + room)
    out.next_squeeze = _squeeze(room, free, spare)
    _, reached, sum_of_moves = follow_lanes(desk, draw_snake(desk, body), body[0], NOWHERE)
    out.next_reach = reached / free if free else 1
    # The mean way to where the next food may land. A cell out of reach counts as one body's length away.
    mean_moves = (sum_of_moves + (free - reached) * len(body)) / max(free, 1)
    out.next_route = min(mean_moves / pace(cells), _FAR)


@jit
def _squeeze(room: int, free: int, spare: int) -> float:
    """The chance that meal after meal lands in the room ahead until it is used up, which traps the snake.

    It is on a log scale: 1 is certain, and 0 is e^-20 or less. `spare` free cells need never be reached.
    """
    if room >= min(free - spare, ENOUGH_ROOM):
        return 0.0
    log_chance = math.lgamma(room + 1) + math.lgamma(free - room + 1) - math.lgamma(free + 1)
    return max(0.0, 1 + log_chance / 20)


@jit
def _compare(moves: np.ndarray, is_safe: np.ndarray) -> None:
    """How far each safe move falls behind the best in four senses. The root makes small differences plain."""
    for action in (STRAIGHT, RIGHT, LEFT):
        for other in (STRAIGHT, RIGHT, LEFT):
            if is_safe[action] and is_safe[other]:
                out = moves[action]
                rival = moves[other]
                out.less_room = max(out.less_room, np.sqrt(max(rival.room - out.room, 0)))
                out.detour = max(out.detour, np.sqrt(max(out.distance - rival.distance, 0)))
                out.longer_route = max(out.longer_route, np.sqrt(max(out.route - rival.route, 0)))
                out.longer_next = max(out.longer_next, np.sqrt(max(out.next_route - rival.next_route, 0)))
