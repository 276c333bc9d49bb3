"""A study's folder: each run's result under its key, the best agents, and the reports of earlier commands."""

import contextlib
import hashlib
import itertools
import json
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from snakeClass import Settings
from snakekit.settings.checked import SETTINGS_FILE, show
from snakekit.storage import files
from snakekit.storage.agent_files import AGENT_FILE
from snakekit.system.console import UserError, say
from snakelab.reports.study_games import GAMES_FILE, STUDY_FILE
from snakelab.studies import job
from snakelab.studies.designs import in_common
from snakelab.studies.job import Result

# All that a report may write, agents apart. Any other file in the folder is the user's.
_REPORT_FILES = ["report.md", "runs.csv", "summary.csv", GAMES_FILE, "anova.csv"]
_REPORT_FILES += [f"{name}.png" for name in ("curves", "greedy", "boards", "pareto", "interactions", "search")]


class StudyFolder:
    def __init__(self, path: Path, name: str, settings: list[Settings]) -> None:
        self.path = path
        self._inputs = _inputs_of(settings)
        self._study = {"study": name, "results_number": job.RESULTS_NUMBER, "inputs": self._inputs}

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        is_ours = (self.path / STUDY_FILE).exists()
        with files.locked(self.path) if is_ours else files.claim_empty_folder(self.path, "Give --out a new folder."):
            if not is_ours:
                files.write_json(self.path / STUDY_FILE, self._study)
            self._saved = files.read_json(self.path / STUDY_FILE)
            held, name = self._saved.get("study"), self._study["study"]
            if held != name:
                raise UserError(f"{self.path} holds the study {held!r}, not {name!r}. Give --out a new folder.")
            before = self._saved.get("inputs", {})
            again = "Runs that this affects are trained again. The saved ones stay in the folder."
            if self._saved.get("results_number") != job.RESULTS_NUMBER:
                why = "It trained with other code, so none of its runs can be reused."
                say(f"Another release saved {self.path}. {why} {again}")
            elif changed := [name for name, value in self._inputs.items() if before.get(name, value) != value]:
                say(f"Changed since the last study in {self.path}: {', '.join(changed)}. {again}")
            (self.path / "results").mkdir(exist_ok=True)
            yield

    def result(self, key: str) -> Result | None:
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
        """The agent moves out of the result into a file of its own, which can be dropped later."""
        if agent := result.pop("agent_file", b""):
            files.write_atomically(self.file_of(key, ".keras"), agent)
            result["agent"] = hashlib.sha256(agent).hexdigest()
        content = files.to_json({"checksum": _checksum(result), "result": result}, indent=None)
        files.write_atomically(self.file_of(key, ".json"), content)

    def has_agent(self, key: str) -> bool:
        file = self.file_of(key, ".keras")
        return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == (self.result(key) or {}).get("agent")

    def file_of(self, key: str, suffix: str) -> Path:
        return self.path / "results" / f"{key}{suffix}"

    def begin_report(self, keys: Collection[str], best_keys: dict[str, str]) -> dict[str, Path]:
        self._clear_earlier_report(keys)
        agents: dict[str, Path] = {}
        taken = {file.name.lower() for file in self.path.glob("agents/*")}
        for arm in best_keys:
            stem = re.sub(r"[^\w.=+-]+", "_", arm).strip("_.")[:70]  # letters that every system and shell takes
            tries = (f"{stem}-{number}.keras" if number > 1 else f"{stem}.keras" for number in itertools.count(1))
            agents[arm] = self.path / "agents" / next(name for name in tries if name.lower() not in taken)
            taken.add(agents[arm].name.lower())
        names = [file.name for file in agents.values()]
        files.write_json(self.path / STUDY_FILE, self._study | {"reported": sorted(keys), "agents": names})
        for arm, file in agents.items():
            file.parent.mkdir(exist_ok=True)
            files.write_atomically(file, self.file_of(best_keys[arm], ".keras").read_bytes())
        return agents

    def _clear_earlier_report(self, keys: Collection[str]) -> None:
        """Unless the new report covers all its runs, it is first copied with them, as a study that still opens."""
        outdated = [file for file in self.path.glob("agents/*.keras") if file.name in self._saved.get("agents", [])]
        outdated += [self.path / SETTINGS_FILE, self.path / AGENT_FILE] if self._study["study"] == "tune" else []
        reported = set(self._saved.get("reported", []))
        if not reported.issubset(keys):
            earlier = files.timestamped_folder(self.path / "earlier")
            outdated += [self.path / name for name in _REPORT_FILES]
            results = [file for file in self.path.glob("results/*.json") if file.stem in reported]
            for file in filter(Path.is_file, [self.path / STUDY_FILE, *outdated, *results]):
                copy = earlier / file.relative_to(self.path)
                copy.parent.mkdir(exist_ok=True)
                shutil.copy2(file, copy)
            say(f"The report of an earlier command moved to {earlier}.")
        for file in outdated:
            file.unlink(missing_ok=True)


def _inputs_of(settings: list[Settings]) -> dict[str, str]:
    inputs = {name.upper(): show(value) for name, value in in_common([each.values() for each in settings]).items()}
    for kind in dict.fromkeys(type(each) for each in settings):
        where = " or ".join(filter(None, ["the scripts", kind.variant_name()]))
        inputs[f"the code in {where}"] = job.code_fingerprint(kind)
    for file in {each.weights for each in settings if each.weights}:
        inputs[f"the agent in {file}"] = hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return inputs


def _checksum(result: Result | None) -> str:
    return hashlib.sha256(json.dumps(result).encode()).hexdigest()[:20]
