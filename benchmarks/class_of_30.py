"""How long `grade --project` takes for a class of 30, with its default settings."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from snakekit.system.console import UserError
from snakekit.system.scratch import scratch_folder
from snakekit.user_code.source import PROJECT

_NEAREST = """
def safe_moves(game):
    return [action for action in (0, 1, 2) if not game.danger(action)]

def distance(game, action):
    (x, y), (food_x, food_y) = game.player.next_head(action), game.food.position
    return abs(x - food_x) + abs(y - food_y), game.player.heading_after(action)

def nearest(game, actions):
    return min(actions, key=lambda action: distance(game, action), default=0)
"""
_GREEDY = """
def act(game):
    return nearest(game, safe_moves(game))
"""
_LOOKS_AHEAD = """
import copy

def act(game):
    def has_a_way_on(action):
        future = copy.deepcopy(game)
        future.step(action)
        return bool(safe_moves(future))

    return nearest(game, list(filter(has_a_way_on, safe_moves(game))) or safe_moves(game))
"""
_COUNTS_ROOM = """
def has_room(game, action):
    found = [game.player.next_head(action)]
    seen = set(found)
    for x, y in found:
        if len(found) > len(game.player.body):
            return True
        for cell in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if cell not in seen and game.is_free(cell):
                seen.add(cell)
                found.append(cell)
    return False

def act(game):
    return nearest(game, [action for action in safe_moves(game) if has_room(game, action)] or safe_moves(game))
"""
_FOLLOWS_A_CYCLE = """
rows = [[(x, y) for x in (range(19, 0, -1) if y % 2 else range(1, 20))] for y in range(20)]
cycle = [cell for row in rows for cell in row] + [(0, y) for y in range(19, -1, -1)]
place = {{cell: number for number, cell in enumerate(cycle)}}

def act(game):
    body = game.player.body
    ahead = lambda cell: (place[cell] - place[body[0]]) % 400
    reach = 1
    if len(body) < {shortcuts_below}:
        reach = max(1, min(ahead(game.food.position), (ahead(body[-1]) or 400) - 40))
    jumps = {{ahead(game.player.next_head(action)): action for action in safe_moves(game)}}
    return jumps[max((jump for jump in jumps if jump <= reach), default=min(jumps))]
"""
_HANGS_WHEN_TRAPPED = """
def act(game):
    while not safe_moves(game):
        pass
    return nearest(game, safe_moves(game))
"""
_CRASHES_WHEN_TRAPPED = """
import os

def act(game):
    if not safe_moves(game):
        os.abort()
    return nearest(game, safe_moves(game))
"""
_SHIPPED = """
from snakelab.agents import load_agent

act = load_agent("{}").act
"""

_KINDS = {  # how many students hand in which code
    "cycle": (1, _FOLLOWS_A_CYCLE.format(shortcuts_below=0)),
    "shortcuts": (2, _FOLLOWS_A_CYCLE.format(shortcuts_below=120)),
    "lanes": (1, _SHIPPED.format("lanes")),
    "champion": (1, _SHIPPED.format("champion")),
    "hangs": (1, _HANGS_WHEN_TRAPPED),
    "crashes": (1, _CRASHES_WHEN_TRAPPED),
    "greedy": (8, _GREEDY),
    "looks ahead": (4, _LOOKS_AHEAD),
    "counts room": (4, _COUNTS_ROOM),
    "features": (2, _SHIPPED.format("features")),
    "network": (3, _SHIPPED.format("reference")),
    "first rule": (2, (PROJECT / "exercises" / "player.py").read_text("utf-8")),
}


def write_class(folder: Path) -> None:
    """A folder for each student. No two files are the same, since `grade` might play those only once."""
    for kind, (students, code) in _KINDS.items():
        for number in range(1, students + 1):
            name = f"{kind} {number}"
            (folder / name).mkdir(parents=True)
            (folder / name / "player.py").write_text(f"# {name}\n{_NEAREST}\n{code}", "utf-8")


def measure_class() -> list[list[str]]:
    """A table of the marks, whose last row has the time of the whole command."""
    command = [sys.executable, "-m", "snakelab", "grade", "class/*", "--project", "--seed", "1", "--json"]
    environment = os.environ | {"PYTHONPATH": str(PROJECT)}
    with scratch_folder() as folder:
        write_class(folder / "class")
        start = time.perf_counter()
        result = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
        minutes = (time.perf_counter() - start) / 60
    if result.returncode:
        raise UserError("The class could not be marked. The cause is above.")
    rows = [["Player", "Games", "Mean", "Errors", "Out of time", "Mark"]]
    for entry in json.loads(result.stdout):
        figures = [str(entry[key]) for key in ("games", "mean", "raised", "overran")]
        rows.append([entry["student"], *figures, str(entry["score"]) if entry["marked"] else "not marked"])
    return [*rows, [f"All, in {minutes:.1f} minutes", "", "", "", "", ""]]
