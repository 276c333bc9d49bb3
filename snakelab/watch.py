"""Greedy play in the training window."""

from collections.abc import Callable, Iterator

from snakeClass import Game, Settings
from snakekit.console import UserError, say
from snakekit.screen import has_screen, open_window
from snakekit.stopping import StopRequest
from snakelab.agents import Agent


def numbered_game(settings: Settings, number: int) -> Game:
    """The same game for `watch`, `record` and `evaluate`, and never one that training played."""
    return settings.new_game(f"evaluate {settings.seed} {number}")


def moves(game: Game, choose: Callable[[Game], int]) -> Iterator[int]:
    """Play a game to its end, yielding each move just before it is made."""
    while not game.ending:
        action = choose(game)
        yield action
        game.step(action)


def watch(agent: Agent, settings: Settings) -> int:
    if not has_screen():
        raise UserError("There is no screen here to watch on. Make a GIF with `record`, or use `evaluate`.")
    agent._explain(settings.new_game())  # a champion compiles now, and not while the window waits
    with StopRequest() as stop, open_window(True, settings.speed, stop, []) as window:
        for number in range(1, settings.games + 1):
            game = numbered_game(settings, number)
            window.start_game(number)
            for action in moves(game, agent.act):
                window.show(game, *agent._explain(game), action)
                if stop.requested:
                    return stop.exit_code
            window.end_game(game)
            say(f"Game {number}      Score: {game.score}")
    return 0
