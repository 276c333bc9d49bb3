"""The champions' features again, slowly and plainly, on `Game`'s own cells."""

import functools
import itertools
import math
from collections import deque

from DQN import DQNAgent
from snakekit.agent.game_view import ACTIONS, LEFT, RIGHT
from snakekit.agent.state import names_of

last_cell = functools.cache(max)


class Board(frozenset):
    """Its cells. Older files have lanes that don't zigzag."""

    zigzag = True


@functools.cache
def closed_steps(last_x, last_y):
    """Along an odd side, every second step of the two outer lanes is closed, so that they weave into one."""
    odd_x, odd_y = last_x % 2 == 0, last_y % 2 == 0
    closed = set()
    if odd_x:
        closed |= {((x, y), (x, y - 1)) for x in (0, 1) for y in range(last_y - 1 + x, -1, -2)}
    if odd_y:
        closed |= {((x, y), (x + 1, y)) for y in (0, 1) for x in range(last_x - y, -1, -2)}
    return closed - {((0, 1), (0, 0)), ((0, 0), (1, 0))}  # the corner stays open


def lane_neighbours(board, cell):
    (x, y), (last_x, last_y) = cell, last_cell(board)
    rows_to_the_right = {0, *range(last_y - 1, -1, -2)}
    columns_upward = {0, *range(last_x - 1, -1, -2)}
    both = [(x + 1 if y in rows_to_the_right else x - 1, y), (x, y - 1 if x in columns_upward else y + 1)]
    return [other for other in both if not (board.zigzag and (cell, other) in closed_steps(last_x, last_y))]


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
    spare = len(board) % 2 if board.zigzag else 0
    return 0 if room >= free - spare or room >= 32 else max(0, 1 - math.log(math.comb(free, room)) / 20)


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
        "on_rim": (body[0][0] == 0 and game.width % 2) or (body[0][1] == 0 and game.height % 2),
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


def plain_senses(game, zigzag=True):
    """For each safe move, its senses by name."""
    board = Board((x, y) for x in range(game.width) for y in range(game.height))
    board.zigzag = zigzag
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


def plain_view(game, action, side):
    """The inputs of a local view after one safe move, by name."""
    head, up = game.player.next_head(action), game.player.heading_after(action)
    eats, cells = head == game.food.position, game.width * game.height
    body, size = [head, *game.player.body][: len(game.player.body) + eats], math.sqrt(cells)

    def cell_at(ahead, right):
        return head[0] + ahead * up[0] - right * up[1], head[1] + ahead * up[1] + right * up[0]

    def offset_of(cell):
        x, y = cell[0] - head[0], cell[1] - head[1]
        return x * up[0] + y * up[1], y * up[0] - x * up[1]

    view = {}
    for row, column in itertools.product(range(side), repeat=2):
        ahead, right = side // 2 - row, column - side // 2
        cell = cell_at(ahead, right)
        planes = {"blocked": game.is_wall(cell), "clears": 0, "age": 0, "runs_up": 0, "runs_right": 0}
        if cell in body[1:]:
            place = body.index(cell)
            next_ahead, next_right = offset_of(body[place - 1])
            planes = {"blocked": 1, "clears": 3 / (2 + len(body[place:])), "age": place / len(body)}
            planes |= {"runs_up": next_ahead - ahead, "runs_right": next_right - right}
        view |= {f"{plane}_r{row}c{column}": value for plane, value in planes.items()}
    for thing, cell in (("food", game.food.position), ("tail", body[-1])):
        for way, offset in zip(("ahead", "right"), offset_of(cell), strict=True):
            forms = {"_sign": (offset > 0) - (offset < 0), "": offset / size, "_size": abs(offset) / size}
            view |= {f"{thing}_{way}{form}": value for form, value in (forms | {"_inv": offset and 1 / offset}).items()}
    for way, (ahead, right) in {"ahead": (1, 0), "right": (0, 1), "behind": (-1, 0), "left": (0, -1)}.items():
        between = next(n for n in itertools.count() if game.is_wall(cell_at((n + 1) * ahead, (n + 1) * right)))
        view |= {f"wall_{way}": between / size, f"even_{way}": (-1) ** between}
    view |= {"eats": eats, "filled": len(body) / cells, "nearly_full": 4 / (4 + cells - len(body))}
    view |= {"short": 4 / (4 + len(body)), "hunger": 0 if eats else (game.hunger + 1) / (2 * cells)}
    view |= {"small_board": 4 / size, "turns_right": action == RIGHT, "turns_left": action == LEFT}
    return {name: float(value) for name, value in view.items()}
