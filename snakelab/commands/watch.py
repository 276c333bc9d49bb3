"""Greedy play in the training window."""

from snakeClass import Settings
from snakekit.console import UserError, say
from snakekit.display.screen import has_screen, open_window
from snakekit.stopping import StopRequest
from snakelab.base_agent import Agent
from snakelab.measure import moves, numbered_game


def watch(agent: Agent, settings: Settings) -> int:
    if not has_screen():
        raise UserError("There is no screen here to watch on. Make a GIF with `record`, or use `evaluate`.")
    agent.view(settings.new_game())  # a champion compiles now, and not while the window waits
    with StopRequest() as stop, open_window(True, settings.speed, stop, []) as window:
        for number in range(1, settings.games + 1):
            game = numbered_game(settings, number)
            window.start_game(number)
            for action in moves(game, agent.act):
                window.show(game, *agent.view(game), action)
                if stop.requested:
                    return stop.exit_code
            window.end_game(game)
            say(f"Game {number}      Score: {game.score}")
    return 0
