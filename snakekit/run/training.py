"""What `python snakeClass.py` does around its training loop: check the settings, save, plot and sum up."""

import contextlib
import gc
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakekit.agent.base import BaseAgent
from snakekit.agent.state import names_of
from snakekit.agent.updates import check_finite, take_mean_loss
from snakekit.display.base_window import BaseWindow
from snakekit.display.legend import legend_of
from snakekit.display.screen import has_screen
from snakekit.run import summary
from snakekit.run.folder import TENSORBOARD_FOLDER, RunFolder, open_folder, say_goodbye
from snakekit.run.notebook_curve import NotebookCurve
from snakekit.run.onlooker import Onlooker
from snakekit.run.origin import origin_of
from snakekit.run.pace import Pace
from snakekit.run.scores import LEARNING_FILE, SCORES_FILE, GameRecord, GameTable, LearningRecord, TensorBoard
from snakekit.run.script_flags import read_flags
from snakekit.settings.checked import SETTINGS_FILE, describe
from snakekit.speed.backend import claim_process, load_tensorflow
from snakekit.storage.agent_files import AGENT_FILE, read_about, why_unloadable
from snakekit.storage.files import write_atomically
from snakekit.system.console import UserError, say
from snakekit.system.stopping import StopRequest
from snakekit.user_code.loading import run_file
from snakekit.user_code.saved_agent import AgentFile
from snakekit.user_code.source import PROJECT, write_copy
from snakekit.user_code.variants import WithVariant

if TYPE_CHECKING:
    from snakekit.display.board import Draw
    from snakekit.display.run_plots import PlotScores


@contextlib.contextmanager
def open_run(
    kind: type[WithVariant], new_agent: Callable[[Any], BaseAgent], arguments: Sequence[str] | None
) -> Iterator["Run"]:
    """Get a training ready, and hold its folder until the `with` block ends.

    It reads the flags in `arguments` (None: the command line) over the constants of `kind`, takes a folder in runs/,
    and calls `new_agent`. With --resume, the settings and all that the agent has learned come from that folder.
    """
    with contextlib.ExitStack() as stack:
        if getattr(sys.modules["__main__"], "Settings", None) is kind and "snakeClass" not in sys.modules:
            sys.modules["snakeClass"] = sys.modules["__main__"]  # or a variant would import a second copy
            stack.callback(sys.modules.pop, "snakeClass")
        flags, settings = read_flags(kind, arguments)
        about = {"senses": list(names_of(settings.first_state()))}
        folder, stop = stack.enter_context(open_folder(flags, settings, SETTINGS_FILE, about))
        if not flags.resume:
            stack.enter_context(_freed_by_early_failure(folder))
        else:
            _announce_resume(settings, len(folder.history.get("records", [])), settings.given_in(flags))
        say(describe(summary.settings_that_apply(settings)))
        say(f"Saving to {folder.path}. Loading TensorFlow...")
        if _is_the_program():
            claim_process()
            load_tensorflow()
        agent = new_agent(settings.but(weights=None) if folder.has_checkpoint else settings)
        run = Run(agent, settings, folder, stop, flags.tensorboard)
        try:
            yield run
        except KeyboardInterrupt:
            run.say_goodbye()
            raise
    run.notebook_curve.show(run.curve)


@contextlib.contextmanager
def _freed_by_early_failure(folder: RunFolder) -> Iterator[None]:
    """A new run that fails before it has finished a game has nothing to resume, so the same --out may be used again."""
    try:
        yield
    except Exception:
        if not folder.history.get("records"):
            folder.give_up()
        raise


class Run:
    """One training in its folder, as `open_run` gives it. `agent` and `settings` are of the scripts' own classes."""

    def __init__(self, agent: Any, settings: Any, folder: RunFolder, stop: StopRequest, has_tensorboard: bool) -> None:
        self.agent = agent
        self.settings = settings
        self.curve = folder.path / "scores.png"
        self.notebook_curve = NotebookCurve(summary.subtitle_of(settings))
        self._folder = folder
        self._stop = stop
        self._records = [GameRecord(*row) for row in folder.history.get("records", [])]
        self._learning = [LearningRecord(*row) for row in folder.history.get("learning", [])]
        folder.history.update(records=self._records, learning=self._learning)  # so each checkpoint has them
        self._games_saved = len(self._records)
        self._scores_table = GameTable(folder.path / SCORES_FILE, GameRecord._fields, self._records)
        self._learning_table = GameTable(folder.path / LEARNING_FILE, LearningRecord._fields, self._learning)
        self._agent_file = AgentFile(agent, settings)
        self._pace = Pace(agent, settings)
        self._onlooker = Onlooker(agent, self._pace)
        self._lacks = _lacks_of(folder.path / AGENT_FILE)  # what keeps the file in the folder from playing
        self._needs_saved_code = False
        self._take_up_folder()
        self._warn_of_trouble_in_play()
        self._tensorboard = None
        if has_tensorboard:
            self._tensorboard = TensorBoard(folder.path / TENSORBOARD_FOLDER, [*self._records, *self._learning])
        stop.on_signal = self._answer_signal

    @property
    def games_finished(self) -> int:
        """With those before a resume."""
        return len(self._records)

    @property
    def is_stopped(self) -> bool:
        """Whether the user has pressed Ctrl-C or closed the window. The loop should then end after this game."""
        return self._stop.requested

    @property
    def exit_code(self) -> int:
        """0, unless a signal has stopped the run: 130 for Ctrl-C."""
        return self._stop.exit_code

    @contextlib.contextmanager
    def open_window(self, draw: "Draw | None" = None, plot_scores: "PlotScores | None" = None) -> Iterator[BaseWindow]:
        """The window for `train`. Without a screen, or with DISPLAY off, it shows nothing.

        `draw` draws the board. If none is given, that of the project's snakeClass.py does.
        In a notebook, `plot_scores` draws a curve that grows with the run.
        """
        self.notebook_curve.plot_scores = plot_scores
        settings = self.settings
        if not (settings.display and has_screen()):
            if settings.display:
                say("There is no screen here, so the run goes at full speed without a window, and saves its plot.")
            yield self._onlooker
            return
        from snakekit.display.window import Window  # late, since it loads pygame

        draw = draw or getattr(run_file(PROJECT / "snakeClass.py"), "draw", None)
        so_far = [record.score for record in self._records]
        with contextlib.closing(Window(draw, settings.speed, self._stop, so_far, settings.games)) as window:
            self._onlooker.window = window
            yield self._onlooker

    def add(self, record: GameRecord) -> None:
        """Note a finished game: in the two tables, on the console, and, if one is due, in a checkpoint."""
        learned = LearningRecord(record.game, take_mean_loss(self.agent), self._onlooker.take_mean_q())
        check_finite(learned.mean_q, self.agent)
        if self._onlooker.own_exploration:
            name, value = self._onlooker.own_exploration
            record = record._replace(epsilon=value)
            if not self._records:
                say(f"The column `epsilon` of {SCORES_FILE} holds this agent's {name}.")
        self._scores_table.add(record)
        self._learning_table.add(learned)
        if self._tensorboard:
            self._tensorboard.add([record, learned])
        self._folder.warn_of_unheld(self._agent_file.state.survey().unheld)
        if self._folder.is_save_due or self._pace.is_slow:
            self.save()
        self.notebook_curve.grow(self._records)
        summary.say_progress(self._records, self.settings.games)

    def save(self) -> None:
        """Write the checkpoint and the agent's file. Call it between games."""
        if self._lacks and self._games_saved == len(self._records):
            return  # resumed without what it had learned, it would now pass for whole
        state = self._agent_file.state
        self._folder.save(state.to_save(), self._agent_file.content, state.built_at_first)
        self._lacks = self._agent_file.lacks
        self._games_saved = len(self._records)

    def plot_and_sum_up(self, plot_scores: "PlotScores | None" = None) -> None:
        """Save the run's two figures, and print how it went and what to do next."""
        from snakekit.display.run_plots import plot_learning, plot_run  # late, since it loads seaborn

        if _is_the_program():
            gc.freeze()  # or Python searches Matplotlib's objects for garbage as it exits
        if self._records:
            scores = [record.score for record in self._records]
            try:
                plot_run(scores, plot_scores, summary.subtitle_of(self.settings), self.curve)
            except Exception:  # it may be a slip in an edited `plot_scores`, whose line the traceback shows
                say(f"The run is saved, but has no curve. Once that is fixed, --resume {self._folder.path} draws it.")
                raise
        if self._learning:  # the oldest runs have none
            plot_learning(self._learning, legend_of(self.agent).are_probabilities, self._folder.path / "learning.png")
        self._folder.note_files()
        summary.say_scores(self._records, self.agent, self.settings, can_be_probed=bool(self._agent_file.states))
        self.say_goodbye()
        is_finished = self.games_finished >= self.settings.games  # else the command that resumes is the one to paste
        if is_finished and not self._lacks:
            summary.say_next_commands(self._folder.path, self.settings, self._needs_saved_code)

    def say_goodbye(self) -> None:
        """Name the saved files and, if games are left, the command that resumes."""
        games = self.settings.games
        stopped = f"after game {self._games_saved} of {games}" if self._games_saved < games else None
        as_script = sys.argv[0].endswith("snakeClass.py") and "-m" not in sys.orig_argv
        program = [sys.argv[0]] if as_script else ["-m", "snakeClass"]
        if self._lacks:
            say(f"Warning: the trained agent is not saved. {AGENT_FILE} cannot play, since it lacks {self._lacks}.")
        unplayable = [AGENT_FILE] if self._lacks else []
        say_goodbye(self._folder, stopped, [*program, *self.settings.flags_for_code()], but=unplayable)

    def _take_up_folder(self) -> None:
        """Restore the agent, set aside what would be lost, and only then write the folder as this run has it."""
        folder = self._folder
        changes = self.settings.changes_since(folder.path) if folder.has_checkpoint else []
        folder.restore_with(self._agent_file.state.restore)
        if changes:
            folder.keep_whole_run(changes)
        tables = [self._scores_table, self._learning_table]
        folder.keep_edited_files(tables)

        origins = folder.history.setdefault("origins", {})  # by the first game that was played so
        origins[str(len(self._records) + 1)] = origin_of(self.settings, is_first_game=not folder.has_checkpoint)
        folder.save_settings()
        if changes or not folder.has_checkpoint:
            self.save()
        if "--saved-code" in self.settings.flags_for_code():
            present_scripts = self.settings.with_variant(None)
            if "train in snakeClass.py" in present_scripts.changes_since(folder.path):
                say("The game and the agent are the saved ones. The loop, `train`, is the present one, which differs.")
        write_copy(folder.path, self.settings.code())
        for table in tables:
            write_atomically(table.path, table.first_text)

    def _warn_of_trouble_in_play(self) -> None:
        """Before the long work, name what `watch` and `evaluate` would not be able to do with this agent."""
        self._folder.warn_of_unheld(self._agent_file.state.survey().unheld)
        if not self._agent_file.has_own_choice() and (warning := why_unloadable(self.agent.saved_model())):
            say(f"{warning} Or play it with --saved-code.")
            self._needs_saved_code = True
        takes_more = len(inspect.signature(self.agent.choose_action).parameters) > 2
        if takes_more and type(self.agent).act is BaseAgent.act:
            say("Warning: evaluation calls choose_action(state, 0), no more. To give it more, define act(self, game).")

    def _answer_signal(self) -> None:
        if self._pace.is_slow:  # each game is saved then, so only this one is lost
            raise KeyboardInterrupt
        with contextlib.suppress(RuntimeError):  # the signal came in the middle of a print
            say("Stopping after this game. Press Ctrl-C again to quit at once.")


def _lacks_of(agent_file: Path) -> str | None:
    """What an agent file says that it lacks. None if it is whole, or missing, or damaged."""
    with contextlib.suppress(UserError):
        about, _ = read_about(agent_file)
        return about.get("lacks")
    return None


def _is_the_program() -> bool:
    """Whether this process is ours alone, so that we may change how Python collects garbage."""
    return sys.argv[0].endswith("snakeClass.py") and "IPython" not in sys.modules


def _announce_resume(settings: WithVariant, played: int, given: dict[str, object]) -> None:
    """Say where the run goes on, and which edited constants it does not follow. `given` are the flags' settings."""
    if settings.games < played:
        raise UserError(f"This run has played {played} games already. Give --games {played} or more.")
    say(f"Resuming after game {played}. The saved settings win over the constants in the scripts.")
    of_no_concern = ("seed", "warm_up_games", "display", "speed", *given)
    edited = [name.upper() for name in settings.unlike_constants() if name not in of_no_concern]
    if edited:
        say(f"They differ in {', '.join(edited)}. A resumed run takes only --games, --display, --speed and --compile.")
    if settings.games == played:
        say(f"All {played} games are played. To play more, add --games {2 * played}.")
