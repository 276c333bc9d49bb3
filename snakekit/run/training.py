"""What `python snakeClass.py` does around its training loop: check the settings, save, plot and sum up."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

from snakekit.console import Parser, UserError, exit_code_of, say
from snakekit.display.screen import open_window
from snakekit.game_view import names_of
from snakekit.run.flow import add_folder_flags, open_folder, say_goodbye, settings_of_run
from snakekit.run.folder import RunFolder
from snakekit.run.scores import LATE_GAMES, SCORES_FILE, GameRecord, GameTable
from snakekit.settings import SETTINGS_FILE, describe, show
from snakekit.storage.agent_files import settings_from_agent

_EXAMPLES = """examples:
  python snakeClass.py
  python snakeClass.py --learning-rate 0.0001 --no-display --out runs/slow
  python snakeClass.py --resume runs/slow --games 300"""

Train = Callable[..., Iterator[GameRecord]]


def run_script(kind: Any, new_agent: Callable[[Any], Any], train: Train, arguments: Sequence[str] | None) -> int:
    """Run the script's settings class, agent and loop from the command line, and return the exit code."""
    return exit_code_of(lambda: _run(kind, new_agent, train, arguments))


def _run(kind: Any, new_agent: Callable[[Any], Any], train: Train, arguments: Sequence[str] | None) -> int:
    description = "Train a Q-learning agent to play Snake, and plot its scores."
    parser = Parser(prog="snakeClass.py", description=description, epilog=_EXAMPLES)
    add_folder_flags(parser)
    kind.add_flags(parser, kind.names())
    flags = parser.parse_args(arguments)
    given = kind.given_in(flags)
    settings = settings_of_run(kind, given, flags.resume, SETTINGS_FILE)
    if not flags.resume:
        settings = with_starting_agent(settings)
    about = {"kind": "dqn", "senses": list(names_of(settings.first_state()))}

    with open_folder(flags, settings, SETTINGS_FILE, about) as (folder, stop):
        records = folder.history["records"] = [GameRecord(*row) for row in folder.history.get("records", [])]
        if flags.resume:
            _announce_resume(settings, len(records), given)
        say(describe(settings.values()))
        folder.announce()
        agent = new_agent(settings.but(weights=None) if folder.has_checkpoint else settings)
        state = {name: getattr(agent, name) for name in ("variables", "memory", "random")}
        folder.restore(state)
        if not folder.has_checkpoint:
            folder.save(state, agent.model)
        table = GameTable(folder.path / SCORES_FILE, GameRecord._fields, records)
        scores = [record.score for record in records]
        with open_window(settings.display, settings.speed, stop, scores, settings.games) as window:
            for record in train(agent, settings, window, len(records)):
                table.add(record)
                if folder.is_save_due:
                    folder.save(state, agent.model)
                say(f"Game {record.game}      Score: {record.score}")
                if stop.requested:
                    break
            window.wait_for(lambda: folder.save(state, agent.model))
            window.wait_for(lambda: _sum_up(folder, settings, records))
            window.show_picture(folder.path / "scores.png")
    return stop.exit_code


def with_starting_agent(settings: Any) -> Any:
    """Check the agent that WEIGHTS names, if any, and take the network's shape from it."""
    if not settings.weights:
        return settings
    values = settings.values()
    from_file = settings_from_agent(settings.weights, settings.first_state())
    say(f"Starting from {from_file['weights']}.")
    for name in ("hidden_layers", "output_activation"):
        if from_file.get(name, values[name]) != values[name]:
            say(f"{name.upper()} is {show(from_file[name])}, as in that file, not {show(values[name])}.")
    say(
        f"The learning rate is yours, {show(settings.learning_rate)}. Exploration starts at "
        f"{settings.epsilon(0):.0%} random moves; EPSILON_START sets that."
    )
    return settings.but(**from_file)


def _announce_resume(settings: Any, played: int, given: dict[str, Any]) -> None:
    if settings.games < played:
        raise UserError(f"This run has played {played} games already. Give --games {played} or more.")
    say(f"Resuming after game {played}. The saved settings win over the constants in the scripts.")
    if edited := [name.upper() for name in settings.unlike_constants() if name not in ("seed", *given)]:
        say(f"They differ in {', '.join(edited)}. A resumed run takes only --games, --display and --speed.")
    if settings.games == played:
        say(f"All {played} games are played. To play more, add --games {2 * played}.")


def _sum_up(folder: RunFolder, settings: Any, records: list[GameRecord]) -> None:
    from snakekit.display.plots import plot_run

    say()
    if scores := [record.score for record in records]:
        plot_run(scores, settings.values(), folder.path / "scores.png")
        late = scores[-LATE_GAMES:]
        endings = Counter(record.ending for record in records)
        say(f"Lowest score: {min(scores)}   Best: {max(scores)}   Mean of the last {len(late)}: {fmean(late):.1f}")
        say("Endings: " + ", ".join(f"{count} {ending}" for ending, count in endings.most_common()))
    as_script = sys.argv[0].endswith("snakeClass.py") and "-m" not in sys.orig_argv
    stopped = f"after game {len(scores)} of {settings.games}" if len(scores) < settings.games else None
    say_goodbye(folder, stopped, [sys.argv[0]] if as_script else ["-m", "snakeClass"])
