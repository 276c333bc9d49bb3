"""The champion's senses again, slowly and plainly, on `Game`'s own cells."""

import functools
import math
from collections import deque

from DQN import DQNAgent
from snakekit.game_view import ACTIONS, LEFT, RIGHT, names_of

last_cell = functools.cache(max)


def lane_neighbours(board, cell):
    (x, y), (last_x, last_y) = cell, last_cell(board)
    rows_to_the_right = {0, *range(last_y - 1, -1, -2)}
    columns_upward = {0, *range(last_x - 1, -1, -2)}
    return [(x + 1 if y in rows_to_the_right else x - 1, y), (x, y - 1 if x in columns_upward else y + 1)]


def neighbours(cell):
    x, y = cell
    return [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]


def routes(start, next_cells, may_enter):
    """The first shortest route to each cell, without the start."""
    found, waiting = {start: []}, deque([start])
    while waiting:
        cell = waiting.popleft()
        for other in next_cells(cell):
            if other not in found and may_enter(other, len(found[cell]) + 1):
                found[other] = [*found[cell], other]
                waiting.append(other)
    return found


def room_routes(board, body):
    free = board - set(body)
    return routes(body[0], neighbours, lambda cell, _: cell in free)


def lane_routes(board, body):
    gone_after = {cell: len(body) - place for place, cell in enumerate(body)}
    return routes(
        body[0],
        lambda cell: lane_neighbours(board, cell),
        lambda cell, move: cell in board and move > gone_after.get(cell, 0),
    )


def lane_room(board, body):
    free = board - set(body)
    return len(routes(body[0], lambda cell: lane_neighbours(board, cell), lambda cell, _: cell in free)) - 1


def squeeze(board, body):
    room, free = lane_room(board, body), len(board) - len(body)
    return 0 if room == free or room >= 32 else max(0, 1 - math.log(math.comb(free, room)) / 20)


def space_senses(game, board, body, heading):
    (x, y), (dx, dy), cells = body[0], heading, len(board)
    free, reached = board - set(body), room_routes(board, body)
    room, eats, food = len(reached) - 1, body[0] == game.food.position, game.food.position
    beside = {other for cell in reached for other in neighbours(cell)}
    least_wait = min((len(body) - place for place, cell in enumerate(body) if cell in beside), default=1)
    return {
        "eats": eats,
        "filled": len(body) / cells,
        "nearly_full": 4 / (4 + len(free)),
        "hunger": 0 if eats else (game.hunger + 1) / (2 * cells),
        "small_board": 4 / math.sqrt(cells),
        "odd_sides": (game.width % 2 + game.height % 2) / 2,
        "open_ahead": (x + dx, y + dy) in free,
        "open_right": (x - dy, y + dx) in free,
        "open_left": (x + dy, y - dx) in free,
        "room": room / len(free) if free else 1,
        "cramped": 4 / (4 + room),
        "sees_tail": body[-1] in beside,
        "slack": math.tanh((room - least_wait + 0.5) / 4),
        "sees_food": food in reached,
        "distance": min(2, len(reached[food]) / cells**0.75) if food in reached else 2,
    }


def lane_senses(game, board, body):
    cells, route = len(board), lane_routes(board, body).get(game.food.position)
    strays = [place for place in range(len(body) - 1) if body[place] not in lane_neighbours(board, body[place + 1])]
    fed = body if route is None else [*reversed(route), *body][: len(game.player.body) + 1]
    free, onward = board - set(fed), lane_routes(board, fed)
    lengths = [len(onward[cell]) if cell in onward else len(fed) for cell in free]
    return {
        "in_lane": body[0] in lane_neighbours(board, game.player.body[0]),
        "orderly": not strays,
        "strays": len(strays) / (len(strays) + 4),
        "stray_time": (len(body) - strays[0]) / cells if strays else 0,
        "lane_exits": sum(cell in board and cell not in body for cell in lane_neighbours(board, body[0])) / 2,
        "has_route": route is not None,
        "route": 2 if route is None else min(2, len(route) / cells**0.75),
        "squeeze": squeeze(board, body),
        "next_cramped": 4 / (4 + min(32, lane_room(board, fed))),
        "next_squeeze": squeeze(board, fed),
        "next_reach": len(free & onward.keys()) / len(free) if free else 1,
        "next_route": min(2, sum(lengths) / len(free) / cells**0.75) if free else 0,
    }


def plain_senses(game):
    """For each safe move, its senses by name."""
    board = frozenset((x, y) for x in range(game.width) for y in range(game.height))
    state, moves = DQNAgent.get_state(game), {}
    for action in (action for action in ACTIONS if not game.danger(action)):
        head = game.player.next_head(action)
        body = [head, *game.player.body][: len(game.player.body) + (head == game.food.position)]
        moves[action] = {
            **dict(zip(names_of(state), state.tolist(), strict=True)),
            "turns_right": action == RIGHT,
            "turns_left": action == LEFT,
            **space_senses(game, board, body, game.player.heading_after(action)),
            **lane_senses(game, board, body),
        }
    for senses in moves.values():
        senses["less_room"] = math.sqrt(max(other["room"] for other in moves.values()) - senses["room"])
        for name, source in (("detour", "distance"), ("longer_route", "route"), ("longer_next", "next_route")):
            senses[name] = math.sqrt(senses[source] - min(other[source] for other in moves.values()))
    return {action: {name: float(value) for name, value in senses.items()} for action, senses in moves.items()}
