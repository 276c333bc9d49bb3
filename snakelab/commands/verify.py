"""`python -m snakelab verify`: train a run again, and compare its tables and its agent."""

import argparse
import itertools
import json
import math
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import snakekit as kit
from snakeClass import Settings, new_agent, train
from snakekit.run.scores import LEARNING_FILE, SCORES_FILE, GameRecord, LearningRecord
from snakekit.run.script_flags import class_for_run
from snakekit.settings.checked import SETTINGS_FILE, show
from snakekit.storage.agent_files import AGENT_FILE, read_about, read_arrays
from snakekit.storage.checkpoint import CHECKPOINT_FILE, read_checkpoint
from snakekit.storage.files import read_text, refuse_zip
from snakekit.system.console import UserError, say, say_aside
from snakekit.system.scratch import scratch_folder
from snakekit.user_code.source import CODE_FOLDER
from snakekit.user_code.variants import WithVariant
from snakelab.checks.findings import Finding
from snakelab.checks.process import progress, run_apart
from snakelab.reports.csv_files import find_table

_VERIFIED = 0  # the exit codes
_DIFFERS = 1
_CANNOT_TELL = 2

_SECONDS_FOR_A_GAME = 1800  # only to catch code that hangs
_TOLERANCE = 1e-5  # of a fraction in a table, as a share of its value
_TOLERANCE_WITH_EXPONENT = 0.005  # of one like 1.23E-05
# Each table's key in a checkpoint, and its columns.
_TABLES = {SCORES_FILE: ("records", GameRecord._fields), LEARNING_FILE: ("learning", LearningRecord._fields)}
_COLUMNS = (*GameRecord._fields, *LearningRecord._fields)
_COMPARED = {*_TABLES, AGENT_FILE, SETTINGS_FILE, CHECKPOINT_FILE, CODE_FOLDER}

_Place = tuple[str, int, str]  # of a cell: the file, the game and the column


class _Result(NamedTuple):
    """What a training gave, by its checkpoint and its agent file."""

    cells: dict[_Place, object]  # of both tables
    agent: list[bytes]  # its weights, and whatever else it has learned
    origins: dict[str, dict[str, str]]  # the machine, libraries and code, by the first game of each sitting
    games_saved: int


def run(asked: argparse.Namespace) -> int:
    """Say whether the run's own code and settings give what its folder holds, and return that as an exit code.

    "Differs" accuses a student, so it is said only where no other machine, code or chance can be the cause.
    """
    folder = asked.resume
    refuse_zip(folder)
    for name in (SETTINGS_FILE, SCORES_FILE, AGENT_FILE, CHECKPOINT_FILE):
        if not (folder / name).is_file():
            raise UserError(f"{folder} has no {name}. Name a whole run folder, as snakeClass.py wrote it.")
    settings = class_for_run(Settings, asked).load(folder / SETTINGS_FILE)
    claimed = _read(folder)
    written = _written(folder)
    games = len({game for name, game, _ in written if name == SCORES_FILE})
    if contradiction := _edited_cell(folder, claimed, written) or _swapped_agent(folder, claimed, written):
        say(f"The run differs from its own checkpoint: {contradiction}.")
        return _DIFFERS
    if games > settings.games:
        say(f"The run differs: {SCORES_FILE} has {games} games, and the run had {settings.games}.")
        return _DIFFERS
    if any(game > claimed.games_saved for _, game, _ in written):
        raise UserError(f"Cannot tell: {folder} was cut off after its last checkpoint. Resume it to its end first.")

    flags = _flags_for_code(asked)
    again = _train_again(folder, claimed, flags)
    difference = _first_difference(claimed, again)
    if not difference:
        _say_verified(folder, games)
        return _VERIFIED
    excuse = _excuse(folder, settings, claimed, again)
    if not excuse and _first_difference(again, _train_again(folder, claimed, flags)):
        excuse = "this code gives another result each time, so it draws on chance that the seed does not fix"
    if excuse:
        say(f"Cannot tell: {difference}, but {excuse}.")
        return _CANNOT_TELL
    say(f"The run differs: {difference}. The machine, the libraries and the code are those that it was trained with.")
    return _DIFFERS


def _flags_for_code(asked: argparse.Namespace) -> list[str]:
    """The flags with which snakeClass.py runs the code that `verify` was told to."""
    if asked.saved_code:
        return ["--saved-code"]
    if "variant" in asked:
        return ["--variant", asked.variant]
    return []


def _say_verified(folder: Path, games: int) -> None:
    """It also lists what was not compared, so that nobody takes those files as proved."""
    tables = " and ".join(name for name in _TABLES if (folder / name).exists())
    say(f"Verified: training again gave the same {games} scores, all of {tables}, and the same agent.")
    others = sorted(file.name for file in folder.glob("[!.]*") if file.name not in _COMPARED)
    say(f"Not compared: {', '.join([*others, 'the optimiser and the replay buffer in the checkpoint'])}.")


def _read(folder: Path) -> _Result:
    """The tables come from the checkpoint, which has every digit, and which no spreadsheet has saved again."""
    facts, _ = read_checkpoint(folder / CHECKPOINT_FILE)
    history = facts.get("history", {})
    cells: dict[_Place, object] = {}
    for name, (key, columns) in _TABLES.items():
        for row in history.get(key, []):
            game = row[0]
            cells |= {(name, game, column): value for column, value in zip(columns, row, strict=True)}
    return _Result(cells, _learned(folder / AGENT_FILE), history.get("origins", {}), len(history.get("records", [])))


def _learned(file: Path) -> list[bytes]:
    """All that an agent has learned, in a form that is equal for equal agents. Their files' bytes are not."""
    learned = [array.tobytes() for array in read_arrays(file)]
    _, attributes = read_about(file)
    if attributes:
        facts, arrays = read_checkpoint(file, attributes)
        # Keras numbers the layers in a config by how many the process has made, so every config is left out.
        state = json.loads(json.dumps(facts["state"]), object_hook=lambda node: node | {"config": None})
        learned.append(repr(state).encode())
        learned += [array.tobytes() for array in arrays.values()]
    return learned


def _written(folder: Path) -> dict[_Place, str]:
    """What the two tables say, in lower case, however a spreadsheet has saved them."""
    cells: dict[_Place, str] = {}
    for name in _TABLES:
        if (folder / name).exists():
            cells |= _cells_in(folder / name)
    return cells


def _cells_in(path: Path) -> dict[_Place, str]:
    """Rows and columns that the user has added are passed over."""
    table = find_table(read_text(path).lower().splitlines(), lambda columns: "game" in columns, path)
    if table is None:
        raise UserError(f"Cannot tell: {path} has no column `game`. Put back the file that the run wrote.")
    cells: dict[_Place, str] = {}
    for row in table.rows:
        texts = dict(zip(table.header, row, strict=False))
        without_thousands = re.sub(r"[.,](?=\d{3}\b)", "", texts.get("game", ""))
        if game := re.match(r"\d+", without_thousands):
            cells |= {(path.name, int(game[0]), column): text for column, text in texts.items() if column in _COLUMNS}
    return cells


def _is_written_as(value: object, text: str) -> bool:
    """A spreadsheet may write a comma for the point, and round a very small or large number to three digits."""
    if not isinstance(value, int | float):
        return text == str(value or "").lower()
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return False
    if isinstance(value, int):
        tolerance = 0.0
    elif "e" in text:
        tolerance = _TOLERANCE_WITH_EXPONENT
    else:
        tolerance = _TOLERANCE
    return math.isclose(number, value, rel_tol=tolerance, abs_tol=1e-9)


def _edited_cell(folder: Path, claimed: _Result, written: dict[_Place, str]) -> str | None:
    """Words for the first cell in which a table and the checkpoint disagree. No other machine can explain that."""
    for (name, game, column), value in claimed.cells.items():
        text = written.get((name, game, column))
        is_same = text is not None and _is_written_as(value, text)
        if not is_same and (folder / name).exists():
            return f"game {game} has {text or 'nothing'} as its {column} in {name}, and {show(value)} there"
    return None


def _swapped_agent(folder: Path, claimed: _Result, written: dict[_Place, str]) -> str | None:
    """Words for an agent file whose weights are not in the checkpoint, where they have to be.

    They need not be in a run that was cut off, that an earlier release made, or whose agent is more than a network.
    """
    facts, arrays = read_checkpoint(folder / CHECKPOINT_FILE)
    _, attributes = read_about(folder / AGENT_FILE)
    has_later_games = (SCORES_FILE, claimed.games_saved + 1, "game") in written
    is_finished = not has_later_games and (folder / "scores.png").is_file()
    if not is_finished or not claimed.origins or attributes:
        return None
    large_arrays = {array.tobytes() for array in arrays.values()}
    small_arrays = repr(facts["state"])  # they are among the facts, in hexadecimal
    if all(weights in large_arrays or weights.hex() in small_arrays for weights in claimed.agent):
        return None
    return f"{AGENT_FILE} has other weights"


def _train_again(folder: Path, claimed: _Result, flags: list[str]) -> _Result:
    """Repeat the run in a temporary folder, and return what that gave.

    It takes as many sittings as the run had, each in a new process, since a checkpoint may not hold all of an agent.
    """
    with scratch_folder() as copy:
        for name in (SETTINGS_FILE, AGENT_FILE):  # of the agent, only the name of its code's main file is used
            shutil.copyfile(folder / name, copy / name)
        if (folder / CODE_FOLDER).is_dir():
            shutil.copytree(folder / CODE_FOLDER, copy / CODE_FOLDER)
        for first, last in _sittings(claimed):
            arguments = ["--resume", str(copy), "--no-display", *flags]
            if games := claimed.origins.get(str(first), {}).get("value of GAMES"):
                arguments += ["--games", games]
            say_aside(f"Training games {first} to {last} again")
            # With as many threads as a run has, since another number of them can round a sum differently.
            errors = run_apart(_sit, arguments, last, seconds=_SECONDS_FOR_A_GAME, is_quiet=False, one_thread=False)
            if errors:
                raise UserError(f"Cannot tell, because the run cannot be trained again here. {errors[0].message}")
        return _read(copy)


def _sittings(claimed: _Result) -> list[tuple[int, int]]:
    """The first and last game of each stretch that the run trained without a stop."""
    end = claimed.games_saved + 1
    starts = sorted({1, *map(int, claimed.origins)} - {end})
    return [(start, following - 1) for start, following in itertools.pairwise([*starts, end])]


def _sit(arguments: list[str], last_game: int) -> Iterator[Finding]:
    """Train as snakeClass.py does with these flags, but stop after `last_game`.

    It has no findings of its own: `run_apart` makes one of any error.
    """
    games_between_words = max(10, last_game // 10)
    with kit.open_run(Settings, new_agent, arguments) as run, run.open_window() as window:
        for record in train(run.agent, run.settings, window, run.games_finished):
            run.add(record)
            progress(f"Game {record.game} of {last_game}" if record.game % games_between_words == 0 else "")
            if record.game == last_game:
                break
        run.save()
    return iter(())


def _first_difference(claimed: _Result, again: _Result) -> str | None:
    """Words for the earliest game in which two trainings differ, or else for their agents. None if they agree."""
    for name, game, column in sorted(claimed.cells, key=lambda place: place[1]):
        value = claimed.cells[name, game, column]
        other = again.cells.get((name, game, column))
        if other != value:
            return f"game {game} has {show(value)} as its {column}, and training again gave {show(other)}"
    if claimed.agent != again.agent:
        return f"the tables are the same, and {AGENT_FILE} is not the agent that training again gave"
    return None


def _excuse(folder: Path, settings: WithVariant, claimed: _Result, again: _Result) -> str | None:
    """An honest reason why training again may give another result, if the run's own notes show one."""
    if "1" not in claimed.origins:
        return "an earlier release began this run, and kept no note of the machine"
    if "train in snakeClass.py" in Settings.changes_since(folder):
        return "it was trained with another loop. Verify it with its own code/snakeClass.py in place of yours"
    for start, origin in again.origins.items():
        for name, value in origin.items():
            if claimed.origins.get(start, {}).get(name) != value:
                other = f"other {name}" if name.startswith("code") else f"another {name}"
                advice = ". To run its own copy, add --saved-code" if settings.changes_since(folder) else ""
                return f"it was trained with {other}{advice}"
    return None
