"""What `python snakeClass.py` does around its training loop: check the settings, save, plot and sum up."""

import argparse
import contextlib
import gc
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from snakekit.console import UserError, exit_code_of, say
from snakekit.display.screen import open_window
from snakekit.game_view import names_of
from snakekit.learning.agent import BaseAgent
from snakekit.learning.backend import load_tensorflow_for_good
from snakekit.run import code_copy
from snakekit.run.about import about_agent, attributes_to_keep, q_values_in_positions
from snakekit.run.agent_state import AgentState
from snakekit.run.diagnostics import LEARNING_FILE, LearningRecord, Tally, TensorBoard, verdict
from snakekit.run.flow import open_folder, say_goodbye
from snakekit.run.folder import RunFolder
from snakekit.run.scores import LATE_GAMES, SCORES_FILE, GameRecord, GameTable
from snakekit.run.script_flags import notebook, read_flags
from snakekit.settings import SETTINGS_FILE, describe
from snakekit.storage.agent_files import why_unloadable

_LONG_RUN, _FIRST_GAMES = 1000, 300  # in a long run, only the first games get a line each

Train = Callable[..., Iterator[GameRecord]]


def run_script(kind: Any, new_agent: Callable[[Any], Any], train: Train, arguments: Sequence[str] | None) -> int:
    """Run the script's settings class, agent and loop from the command line, and return the exit code."""
    with _known_as_snake_class(kind):
        return exit_code_of(lambda: _run(*read_flags(kind, arguments), new_agent, train))


@contextlib.contextmanager
def _known_as_snake_class(kind: Any) -> Iterator[None]:
    """A variant imports snakeClass. It must get the script that is running, not a second copy."""
    is_script = getattr(sys.modules["__main__"], "Settings", None) is kind and "snakeClass" not in sys.modules
    if is_script:
        sys.modules["snakeClass"] = sys.modules["__main__"]
    try:
        yield
    finally:
        if is_script:
            del sys.modules["snakeClass"]


def _run(flags: argparse.Namespace, settings: Any, new_agent: Callable[[Any], Any], train: Train) -> int:
    about = {"senses": list(names_of(settings.first_state()))}
    with open_folder(flags, settings, SETTINGS_FILE, about) as (folder, stop):
        records = folder.history["records"] = [GameRecord(*row) for row in folder.history.get("records", [])]
        learning = folder.history["learning"] = [LearningRecord(*row) for row in folder.history.get("learning", [])]
        if flags.resume:
            _announce_resume(settings, len(records), settings.given_in(flags))
        say(describe(settings.values()))
        folder.announce()
        if _is_the_program():
            load_tensorflow_for_good()
        agent = new_agent(settings.but(weights=None) if folder.has_checkpoint else settings)
        save = _take_up(folder, agent, settings)
        scores_table = GameTable(folder.path / SCORES_FILE, GameRecord._fields, records)
        learning_table = GameTable(folder.path / LEARNING_FILE, LearningRecord._fields, learning)
        if board := flags.tensorboard and TensorBoard(folder.path / "tensorboard"):
            by_game = {row.game: row for row in learning}
            for record in records:
                board.add(record, by_game.get(record.game))
        scores = [record.score for record in records]
        with open_window(settings.display, settings.speed, stop, scores, settings.games) as window:
            for record in train(agent, settings, tally := Tally(window), len(records)):
                scores_table.add(record)
                learning_table.add(tally.take(record.game, agent.learner.take_mean_loss()))
                if board:
                    board.add(record, learning[-1])
                if folder.is_save_due:
                    save()
                _say_progress(records, settings.games)
                if stop.requested:
                    break
            window.wait_for(save)
            window.wait_for(lambda: _sum_up(folder, agent, settings))
            window.show_picture(folder.path / "scores.png")
    if records and notebook():
        from IPython.display import Image, display

        display(Image((folder.path / "scores.png").read_bytes()))
    return stop.exit_code


def _is_the_program() -> bool:
    return sys.argv[0].endswith("snakeClass.py") and "IPython" not in sys.modules


def _take_up(folder: RunFolder, agent: Any, settings: Any) -> Callable[[], None]:
    """Bring the agent to where the folder stands, and return the function that saves it there."""
    folder.about, state = about_agent(agent, settings), AgentState(agent)
    changes = code_copy.changes_in_code(folder.path, settings) if folder.has_checkpoint else []
    state.take(folder.restored(state.to_fill(), state.classes()), is_code_the_same=not changes)
    if changes:
        code_copy.keep_earlier_run(folder.path, changes)
    if not folder.about["chooses"] and (warning := why_unloadable(agent.saved_model())):
        say(f"{warning} Or play it with --saved-code.")
    if len(inspect.signature(agent.choose_action).parameters) > 2 and type(agent).act is BaseAgent.act:
        say("Warning: evaluation calls choose_action(state, 0), with no more. To give it more, define act(self, game).")

    def save() -> None:
        folder.save(state.to_save(), agent.saved_model(), attributes_to_keep(agent, state))

    folder.save_settings()
    if changes or not folder.has_checkpoint:
        save()
    code_copy.update_copy(folder.path, settings)
    return save


def _announce_resume(settings: Any, played: int, given: dict[str, Any]) -> None:
    if settings.games < played:
        raise UserError(f"This run has played {played} games already. Give --games {played} or more.")
    say(f"Resuming after game {played}. The saved settings win over the constants in the scripts.")
    if edited := [name.upper() for name in settings.unlike_constants() if name not in ("seed", *given)]:
        say(f"They differ in {', '.join(edited)}. A resumed run takes only --games, --display, --speed and --compile.")
    if settings.games == played:
        say(f"All {played} games are played. To play more, add --games {2 * played}.")


def _say_progress(records: list[GameRecord], games: int) -> None:
    number, span = records[-1].game, 100 if games <= 20_000 else 1000
    if games <= _LONG_RUN or number <= _FIRST_GAMES:
        say(f"Game {number}      Score: {records[-1].score}")
    elif number == _FIRST_GAMES + 1:
        say(f"From here on, one line sums up {span} games. {SCORES_FILE} has them all.")
    elif number % span == 0:
        scores = [record.score for record in records[-span:]]
        say(f"{number:,} of {games:,} played. The last {span}: mean {fmean(scores):.1f}, best {max(scores)}")


def _sum_up(folder: RunFolder, agent: Any, settings: Any) -> None:
    from snakekit.display.plots import plot_learning, plot_run

    if _is_the_program():
        gc.freeze()  # or Python searches Matplotlib's objects for garbage as it exits
    records, learning = folder.history["records"], folder.history["learning"]
    say()
    if scores := [record.score for record in records]:
        plot_run(scores, settings.values(), folder.path / "scores.png")
        late = scores[-LATE_GAMES:]
        endings = Counter(record.ending for record in records)
        say(f"Lowest score: {min(scores)}   Best: {max(scores)}   Mean of the last {len(late)}: {fmean(late):.1f}")
        say("Endings: " + ", ".join(f"{count} {ending}" for ending, count in endings.most_common()))
    if learning:
        games, losses, mean_qs = zip(*learning, strict=True)
        plot_learning(games, losses, mean_qs, folder.path / "learning.png")
    # There are no probes where get_state fails on made-up positions. Then only the scores are judged.
    q_values = q_values_in_positions(agent, settings) if folder.about["probes"] else np.eye(3) / 2
    if line := verdict(records, q_values, settings):
        say(line)
    as_script = sys.argv[0].endswith("snakeClass.py") and "-m" not in sys.orig_argv
    program = [sys.argv[0]] if as_script else ["-m", "snakeClass"]
    stopped = f"after game {len(scores)} of {settings.games}" if len(scores) < settings.games else None
    say_goodbye(folder, stopped, [*program, *settings.flags_for_code()])
