"""An agent plays in the window, without learning or exploring."""

import argparse
import contextlib

from snakekit.display.screen import has_screen
from snakekit.display.window import WatchWindow
from snakekit.system.console import UserError, say
from snakekit.system.stopping import StopRequest
from snakelab.board import DRAW
from snakelab.players.choosing import player, settings_for
from snakelab.players.measure import moves, numbered_game

UNTIL_QUIT = 1_000_000  # games: the default of --games


def run(flags: argparse.Namespace) -> int:
    """Play the games that `evaluate` would play with this seed, until they are over or the user quits."""
    settings = settings_for(flags, [flags.agent])
    agent = player(flags.agent, flags, settings)
    if not has_screen():
        raise UserError("There is no screen here to watch on. Make a GIF with `record`, or use `evaluate`.")
    agent.view(numbered_game(settings, flags.from_game))  # a champion compiles now, and not while the window waits
    games = None if settings.games == UNTIL_QUIT else flags.from_game + settings.games - 1
    with StopRequest() as stop, contextlib.closing(WatchWindow(DRAW, settings.speed, stop, games)) as window:
        window.show_legend(agent.legend)
        for number in range(flags.from_game, flags.from_game + settings.games):
            game = numbered_game(settings, number)
            window.start_game(number)
            for action in moves(game, agent.act):
                window.show(game, *agent.view(game), action)
                if stop.requested:
                    return stop.exit_code
            window.end_game(game)
            say(f"Game {number}      Score: {game.score}")
    return 0
