"""The names of a champion's inputs, in their order, for each value of --senses.

An agent file keeps these names, and they are how it is known which kind of champion it holds. This loads without Numba.
"""

from snakekit.agent.state import ELEVEN_BITS

_BITS = (*ELEVEN_BITS, "turns_right", "turns_left")
_SPACE = (
    *("eats", "filled", "nearly_full", "hunger", "small_board", "odd_sides", "open_ahead", "open_right", "open_left"),
    *("room", "less_room", "cramped", "sees_tail", "slack", "sees_food", "distance", "detour"),
)
_LANES = (
    *("in_lane", "orderly", "strays", "stray_time", "lane_exits", "squeeze", "has_route", "route", "longer_route"),
    *("next_cramped", "next_squeeze", "next_reach", "next_route", "longer_next"),
)
FIRST_LANES = _BITS + _SPACE + _LANES  # of older files, whose lanes don't zigzag along an odd side

VIEW_SIDE = 3  # cells; an odd number, with the head in the middle
PLANES = ("blocked", "clears", "age", "runs_up", "runs_right")
VIEW_NUMBERS = ("eats", "filled", "nearly_full", "short", "hunger", "small_board", "turns_right", "turns_left")
_WAYS = ("ahead", "right", "behind", "left")


def _names_in_view() -> tuple[str, ...]:
    """In the order in which view.py writes the numbers."""
    names = []
    for plane in PLANES:
        for row in range(VIEW_SIDE):
            names += [f"{plane}_r{row}c{column}" for column in range(VIEW_SIDE)]
    for offset in ("food_ahead", "food_right", "tail_ahead", "tail_right"):
        names += [f"{offset}_sign", offset, f"{offset}_size", f"{offset}_inv"]
    names += [f"wall_{way}" for way in _WAYS]
    names += VIEW_NUMBERS
    names += [f"even_{way}" for way in _WAYS]  # whether that wall is an even number of cells away
    return tuple(names)


SENSE_NAMES = {
    "bits": _BITS,
    "space": _BITS + _SPACE,
    "lanes": (*FIRST_LANES, "on_rim"),
    "view": _names_in_view(),
}
