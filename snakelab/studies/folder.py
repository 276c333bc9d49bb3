"""A study's folder: each run's result under its key, the best agents, and the reports of earlier commands."""

import contextlib
import hashlib
import json
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from snakeClass import Settings
from snakekit.settings.checked import SETTINGS_FILE, show
from snakekit.storage import files
from snakekit.storage.agent_files import AGENT_FILE
from snakekit.system.console import UserError, say
from snakelab.reports.study_games import GAMES_FILE, RUNS_FILE, STUDY_FILE
from snakelab.studies import job
from snakelab.studies.designs import in_common
from snakelab.studies.job import Result

# All that a report may write, agents apart. Any other file in the folder is the user's.
_REPORT_FILES = (
    *("report.md", RUNS_FILE, "summary.csv", GAMES_FILE, "anova.csv"),
    *("curves.png", "greedy.png", "boards.png", "pareto.png", "interactions.png", "search.png"),
)
_MOST_LETTERS = 70  # of an arm's label, in the name of its agent's file


class StudyFolder:
    """Where the study `name` keeps its results, so that the same command goes on where it stopped.

    `settings` are those of its arms. A key is a `Job`'s. Use the folder only inside `locked`.
    """

    def __init__(self, path: Path, name: str, settings: list[Settings]) -> None:
        self.path = path
        self._name = name
        self._inputs = _inputs_of(settings)
        self._study = {"study": name, "results_number": job.RESULTS_NUMBER, "inputs": self._inputs}
        self._saved: dict[str, Any] = {}  # study.json, as `locked` found it

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out of the folder, which must be empty, or hold this same study."""
        is_new = not (self.path / STUDY_FILE).exists()
        lock = files.claim_empty_folder(self.path, "Give --out a new folder.") if is_new else files.locked(self.path)
        with lock:
            if is_new:
                files.write_json(self.path / STUDY_FILE, self._study)
            self._saved = files.read_json(self.path / STUDY_FILE)
            held = self._saved.get("study")
            if held != self._name:
                raise UserError(f"{self.path} holds the study {held!r}, not {self._name!r}. Give --out a new folder.")
            if change := self._what_changed():
                say(f"{change} Runs that this affects are trained again. The saved ones stay in the folder.")
            (self.path / "results").mkdir(exist_ok=True)
            yield

    def _what_changed(self) -> str | None:
        """Why saved runs no longer count, if that is so. The user should know before hours of training."""
        if self._saved.get("results_number") != job.RESULTS_NUMBER:
            return f"Another release saved {self.path}. It trained with other code, so none of its runs can be reused."
        before = self._saved.get("inputs", {})
        changed = [name for name, value in self._inputs.items() if name in before and before[name] != value]
        if changed:
            return f"Changed since the last study in {self.path}: {', '.join(changed)}."
        return None

    def result(self, key: str) -> Result | None:
        """The saved result of a run, or None if it is missing or damaged, and the run has to be done."""
        path = self.file_of(key, ".json")
        if not path.exists():
            return None
        try:
            saved = files.read_json(path)
        except files.NewerFormatError:
            raise
        except UserError:
            saved = {}
        if saved.get("checksum") != _checksum(saved.get("result")):
            say(f"{path} is damaged, so that run is done again.")
            return None
        return saved["result"]

    def save(self, key: str, result: Result) -> None:
        """Keep a run's result. Its agent moves out of `result` into a file of its own, which can be dropped later."""
        if agent := result.pop("agent_file", b""):
            files.write_atomically(self.file_of(key, ".keras"), agent)
            result["agent"] = hashlib.sha256(agent).hexdigest()
        content = files.to_json({"checksum": _checksum(result), "result": result}, indent=None)
        files.write_atomically(self.file_of(key, ".json"), content)

    def has_agent(self, key: str) -> bool:
        """Whether this run's agent is still there, and is the very file that its result was saved with."""
        file = self.file_of(key, ".keras")
        if not file.is_file():
            return False
        result = self.result(key)
        return result is not None and result.get("agent") == hashlib.sha256(file.read_bytes()).hexdigest()

    def file_of(self, key: str, suffix: str) -> Path:
        """Where a run's result (.json) or agent (.keras) is kept, whether or not it is there."""
        return self.path / "results" / f"{key}{suffix}"

    def begin_report(self, keys: Collection[str], best_keys: dict[str, str]) -> dict[str, Path]:
        """Make way for the report of the runs with these keys. Returns each arm's best agent, now in agents/.

        `best_keys` has the key of each arm's best run.
        """
        self._clear_earlier_report(keys)
        agents = self._free_agent_files(best_keys)
        names = [file.name for file in agents.values()]
        files.write_json(self.path / STUDY_FILE, self._study | {"reported": sorted(keys), "agents": names})
        for arm, file in agents.items():
            file.parent.mkdir(exist_ok=True)
            files.write_atomically(file, self.file_of(best_keys[arm], ".keras").read_bytes())
        return agents

    def _free_agent_files(self, arms: Collection[str]) -> dict[str, Path]:
        """A path in agents/ for each arm, named after it. None is in use, even where capitals make no difference."""
        taken = {file.name.lower() for file in self.path.glob("agents/*")}
        paths = {}
        for arm in arms:
            stem = re.sub(r"[^\w.=+-]+", "_", arm).strip("_.")[:_MOST_LETTERS]  # what every system and shell takes
            name = f"{stem}.keras"
            number = 1
            while name.lower() in taken:
                number += 1
                name = f"{stem}-{number}.keras"
            taken.add(name.lower())
            paths[arm] = self.path / "agents" / name
        return paths

    def _clear_earlier_report(self, keys: Collection[str]) -> None:
        """Remove the last report's agents. Unless these keys cover all its runs, the whole report moves to earlier/."""
        outdated = [file for file in self.path.glob("agents/*.keras") if file.name in self._saved.get("agents", [])]
        if self._name == "tune":
            outdated += [self.path / SETTINGS_FILE, self.path / AGENT_FILE]
        reported = set(self._saved.get("reported", []))
        if not reported.issubset(keys):
            outdated += [self.path / name for name in _REPORT_FILES]
            results = [file for file in self.path.glob("results/*.json") if file.stem in reported]
            earlier = self._copy_to_earlier([self.path / STUDY_FILE, *outdated, *results])  # a study that still opens
            say(f"The report of an earlier command moved to {earlier}.")
        for file in outdated:
            file.unlink(missing_ok=True)

    def _copy_to_earlier(self, originals: list[Path]) -> Path:
        """Copy those that exist into a new folder in earlier/, and return it."""
        earlier = files.timestamped_folder(self.path / "earlier")
        for file in originals:
            if file.is_file():
                copy = earlier / file.relative_to(self.path)
                copy.parent.mkdir(exist_ok=True)
                shutil.copy2(file, copy)
        return earlier


def _inputs_of(settings: list[Settings]) -> dict[str, str]:
    """What the results' keys are made of, under names to show when one has changed."""
    shared = in_common([each.values() for each in settings])
    inputs = {name.upper(): show(value) for name, value in shared.items()}
    for kind in dict.fromkeys(type(each) for each in settings):
        variant = kind.variant_name()
        where = f"the scripts or {variant}" if variant else "the scripts"
        inputs[f"the code in {where}"] = job.code_fingerprint(kind)
    for file in {each.weights for each in settings if each.weights}:
        inputs[f"the agent in {file}"] = hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return inputs


def _checksum(result: Result | None) -> str:
    """Saved beside a result, so that damage shows even where it leaves valid JSON."""
    return hashlib.sha256(json.dumps(result).encode()).hexdigest()[:20]
