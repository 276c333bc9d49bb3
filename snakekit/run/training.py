"""What `python snakeClass.py` does around its training loop: check the settings, save, plot and sum up."""

import contextlib
import gc
import inspect
import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from snakekit.agent.base import BaseAgent
from snakekit.agent.state import names_of
from snakekit.agent.updates import check_finite, take_mean_loss
from snakekit.display.base_window import BaseWindow, has_screen
from snakekit.display.legend import legend_of
from snakekit.run import summary
from snakekit.run.folder import RunFolder, digest, open_folder, say_goodbye
from snakekit.run.onlooker import Onlooker
from snakekit.run.scores import LEARNING_FILE, SCORES_FILE, GameRecord, GameTable, LearningRecord, TensorBoard
from snakekit.run.script_flags import notebook, read_flags
from snakekit.settings.checked import SETTINGS_FILE, describe
from snakekit.speed.backend import load_tensorflow_for_good
from snakekit.speed.internals import processor_features
from snakekit.storage.agent_files import find_agent_file, why_unloadable
from snakekit.storage.files import write_atomically
from snakekit.system.console import UserError, say
from snakekit.system.stopping import StopRequest
from snakekit.user_code.saved_agent import AgentFile
from snakekit.user_code.source import write_copy
from snakekit.user_code.variants import WithVariant


@contextlib.contextmanager
def open_run(kind: type[WithVariant], new_agent: Callable, arguments: Sequence[str] | None) -> Iterator["Run"]:
    with contextlib.ExitStack() as stack:
        if getattr(sys.modules["__main__"], "Settings", None) is kind and "snakeClass" not in sys.modules:
            sys.modules["snakeClass"] = sys.modules["__main__"]  # or a variant would import a second copy
            stack.callback(sys.modules.pop, "snakeClass")
        flags, settings = read_flags(kind, arguments)
        about = {"senses": list(names_of(settings.first_state()))}
        folder, stop = stack.enter_context(open_folder(flags, settings, SETTINGS_FILE, about))
        if flags.resume:
            _announce_resume(settings, len(folder.history.get("records", [])), settings.given_in(flags))
        say(describe(summary.settings_that_apply(settings)))
        say(f"Saving to {folder.path}. Loading TensorFlow...")
        if _is_the_program():
            load_tensorflow_for_good()
        agent = new_agent(settings.but(weights=None) if folder.has_checkpoint else settings)
        run = Run(agent, settings, folder, stop, flags.tensorboard)
        try:
            yield run
        except KeyboardInterrupt:
            run.say_goodbye()
            raise
    if run.games_finished and notebook():
        from IPython.display import Image, display

        display(Image(run.curve.read_bytes()))


class Run:
    def __init__(self, agent: Any, settings: Any, folder: RunFolder, stop: StopRequest, has_board: bool):
        self.agent = agent
        self.settings = settings
        self.curve = folder.path / "scores.png"
        self._folder = folder
        self._stop = stop
        history = folder.history
        self._records = history["records"] = [GameRecord(*row) for row in history.get("records", [])]
        self._learning = history["learning"] = [LearningRecord(*row) for row in history.get("learning", [])]
        self._games_saved = len(self._records)
        self._scores_table = GameTable(folder.path / SCORES_FILE, GameRecord._fields, self._records)
        self._learning_table = GameTable(folder.path / LEARNING_FILE, LearningRecord._fields, self._learning)
        self._agent_file = AgentFile(agent, settings)
        self._onlooker = Onlooker(BaseWindow(), agent, settings)
        self._take_up_folder()
        if not self._agent_file.has_own_choice() and (warning := why_unloadable(agent.saved_model())):
            say(f"{warning} Or play it with --saved-code.")
        if len(inspect.signature(agent.choose_action).parameters) > 2 and type(agent).act is BaseAgent.act:
            say("Warning: evaluation calls choose_action(state, 0), no more. To give it more, define act(self, game).")
        self._board = TensorBoard(folder.path / "tensorboard", [*self._records, *self._learning]) if has_board else None
        stop.on_signal = self._answer_signal

    @property
    def games_finished(self) -> int:
        return len(self._records)

    @property
    def is_stopped(self) -> bool:
        return self._stop.requested

    @property
    def exit_code(self) -> int:
        return self._stop.exit_code

    @contextlib.contextmanager
    def open_window(self) -> Iterator[Any]:
        settings = self.settings
        if settings.display and has_screen():
            from snakekit.display.window import Window

            so_far = [record.score for record in self._records]
            with contextlib.closing(Window(settings.speed, self._stop, so_far, settings.games)) as window:
                self._onlooker = Onlooker(window, self.agent, settings)
                yield self._onlooker
        else:
            if settings.display:
                say("There is no screen here, so the run goes at full speed without a window, and saves its plot.")
            yield self._onlooker

    def add(self, record: GameRecord) -> None:
        highest_q = self._onlooker.highest_q
        mean_q = float(sum(highest_q)) / len(highest_q) if highest_q else None
        highest_q.clear()
        learned = LearningRecord(record.game, take_mean_loss(self.agent), mean_q)
        check_finite(mean_q, self.agent)
        if self._onlooker.own_exploration:
            name, value = self._onlooker.own_exploration
            record = record._replace(epsilon=value)
            if not self._records:
                say(f"The column `epsilon` of {SCORES_FILE} holds this agent's {name}.")
        self._scores_table.add(record)
        self._learning_table.add(learned)
        if self._board:
            self._board.add([record, learned])
        if self._folder.is_save_due or self._onlooker.is_slow:
            self.save()
        summary.say_progress(self._records, self.settings.games)

    def save(self) -> None:
        self._folder.save(self._agent_file.state.to_save(), self._agent_file.content)
        self._games_saved = len(self._records)

    def plot_and_sum_up(self) -> None:
        from snakekit.display.plots import plot_learning, plot_run

        if _is_the_program():
            gc.freeze()  # or Python searches Matplotlib's objects for garbage as it exits
        if self._records:
            plot_run([record.score for record in self._records], summary.settings_that_apply(self.settings), self.curve)
        if self._learning:  # the oldest runs have none
            plot_learning(self._learning, legend_of(self.agent).are_probabilities, self._folder.path / "learning.png")
        self._folder.note_files()
        summary.say_scores(self._records, self.agent, self.settings, can_be_probed=bool(self._agent_file.states))
        self.say_goodbye()
        if self.games_finished >= self.settings.games:  # else the command that resumes is the one to paste
            summary.say_next_commands(self._folder.path, self.settings)

    def say_goodbye(self) -> None:
        games = self.settings.games
        stopped = f"after game {self._games_saved} of {games}" if self._games_saved < games else None
        as_script = sys.argv[0].endswith("snakeClass.py") and "-m" not in sys.orig_argv
        program = [sys.argv[0]] if as_script else ["-m", "snakeClass"]
        say_goodbye(self._folder, stopped, [*program, *self.settings.flags_for_code()])

    def _take_up_folder(self) -> None:
        folder = self._folder
        changes = self.settings.changes_since(folder.path) if folder.has_checkpoint else []
        folder.restore_with(self._agent_file.state.restore)
        if changes:
            folder.keep_whole_run(changes)
        tables = [self._scores_table, self._learning_table]
        folder.keep_edited_files(tables)
        origin = _origin_of(self.settings, is_first_game=not folder.has_checkpoint)
        folder.history.setdefault("origins", {})[str(len(self._records) + 1)] = origin  # by the first game played so
        folder.save_settings()
        if changes or not folder.has_checkpoint:
            self.save()
        has_other_loop = "train in snakeClass.py" in self.settings.with_variant(None).changes_since(folder.path)
        if "--saved-code" in self.settings.flags_for_code() and has_other_loop:
            say("The game and the agent are the saved ones. The loop, `train`, is the present one, which differs.")
        write_copy(folder.path, self.settings.code())
        for table in tables:
            write_atomically(table.path, table.first_text)

    def _answer_signal(self) -> None:
        if self._onlooker.is_slow:  # each game is saved then, so only this one is lost
            raise KeyboardInterrupt
        with contextlib.suppress(RuntimeError):  # the signal came in the middle of a print
            say("Stopping after this game. Press Ctrl-C again to quit at once.")


def _origin_of(settings: WithVariant, is_first_game: bool) -> dict[str, str]:
    """All else that decides the result, for `verify`. Each entry is under words that fit "trained with another …"."""
    plumbing = sorted(Path(__file__).parents[1].rglob("*.py"))
    switches = ("XLA_FLAGS", "TF_ENABLE_ONEDNN_OPTS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")
    origin = {  # a digest keeps the machine's name private
        "machine": digest(repr([platform.uname(), processor_features(), *map(os.environ.get, switches)]).encode()),
        "version of Python": platform.python_version(),
        **{f"version of {name}": import_module(name).__version__ for name in ("tensorflow", "keras", "numpy")},
        "release of this project": digest(b"".join(file.read_bytes().replace(b"\r", b"") for file in plumbing)),
        "code": settings.fingerprint()[:16],
        "value of GAMES": str(settings.games),
        "value of COMPILE": str(settings.values()["compile"]),
    }
    if is_first_game and settings.weights:
        origin["starting agent"] = digest(find_agent_file(settings.weights).read_bytes())
    return origin


def _is_the_program() -> bool:
    return sys.argv[0].endswith("snakeClass.py") and "IPython" not in sys.modules


def _announce_resume(settings: WithVariant, played: int, given: dict[str, object]) -> None:
    if settings.games < played:
        raise UserError(f"This run has played {played} games already. Give --games {played} or more.")
    say(f"Resuming after game {played}. The saved settings win over the constants in the scripts.")
    edited = [name.upper() for name in settings.unlike_constants() if name not in ("seed", "warm_up_games", *given)]
    if edited:
        say(f"They differ in {', '.join(edited)}. A resumed run takes only --games, --display, --speed and --compile.")
    if settings.games == played:
        say(f"All {played} games are played. To play more, add --games {2 * played}.")
