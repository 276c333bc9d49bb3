"""Running a study's jobs into its folder: each result is saved as it arrives, and none is done twice."""

import contextlib
import hashlib
import json
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from pathlib import Path

from tqdm import tqdm

from snakekit.console import UserError, say
from snakekit.stopping import StopRequest
from snakekit.storage.files import (
    NewerFormatError,
    claim_empty_folder,
    locked,
    read_json,
    timestamped_folder,
    to_json,
    write_atomically,
    write_json,
)
from snakelab.studies.job import Job, Result, code_fingerprint, run_job

_STUDY_FILE = "study.json"
_ATTEMPTS = 3


class StoppedError(Exception):
    """The user stopped the study."""


@contextlib.contextmanager
def study_folder(path: Path, name: str) -> Iterator[None]:
    """Lock a folder that is empty, or holds this same study."""
    is_ours = (path / _STUDY_FILE).exists()
    with locked(path) if is_ours else claim_empty_folder(path, "Give --out a new folder."):
        saved = read_json(path / _STUDY_FILE) if is_ours else {"study": name, "code": code_fingerprint()}
        if saved.get("study") != name:
            raise UserError(f"{path} holds the study {saved.get('study')!r}, not {name!r}. Give --out a new folder.")
        if saved.get("code") != code_fingerprint():
            say("The scripts have changed since this folder's last study, so those results are not reused.")
        write_json(path / _STUDY_FILE, saved | {"code": code_fingerprint()})
        (path / "results").mkdir(exist_ok=True)
        yield


class Runner:
    def __init__(self, folder: Path, executor: Executor, slots: int, stop: StopRequest, progress: tqdm) -> None:
        self.folder = folder
        self._executor = executor
        self._slots = slots
        self._stop = stop
        self._progress = progress
        self._keys: set[str] = set()
        self.reused = 0

    def run(self, jobs: Sequence[Job], stage: str) -> list[Result]:
        """The jobs' results, in their order. Only those without a saved result are run."""
        unique = {job.key: job for job in jobs}
        results = {key: result for key in unique if (result := self._saved_result(key))}
        missing = [job for key, job in unique.items() if key not in results]
        self._keys |= unique.keys()
        self.reused += len(results)
        self._progress.total -= len(jobs) - len(missing)  # they take no time, and would spoil the time left
        self._progress.set_description(stage)
        for job, result in self._run_missing(missing):
            results[job.key] = result
            self._progress.update()
        return [results[job.key] for job in jobs]

    def finish(self) -> None:
        """Make way for the new report. The old one is kept, unless the new one covers all its runs."""
        self._progress.close()
        if self.reused:
            say(f"{self.reused} runs were saved already, and were not done again.")
        study = read_json(self.folder / _STUDY_FILE)
        if not self._keys.issuperset(study.get("reported", [])):
            earlier = timestamped_folder(self.folder / "earlier")
            for file in list(self.folder.iterdir()):
                if file.is_file() and file.name != _STUDY_FILE and not file.name.startswith("."):
                    file.rename(earlier / file.name)
            say(f"The report of an earlier command moved to {earlier}.")
        write_json(self.folder / _STUDY_FILE, study | {"reported": sorted(self._keys)})

    def _run_missing(self, jobs: list[Job]) -> Iterator[tuple[Job, Result]]:
        waiting, attempts = deque(jobs), Counter[str]()
        running: dict[Future[Result], Job] = {}
        while waiting or running:
            if self._stop.requested:
                raise StoppedError
            while waiting and len(running) < self._slots:
                job = waiting.popleft()
                running[self._submit(job)] = job
            for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    result = future.result()
                except (UserError, ModuleNotFoundError):
                    raise
                except Exception as error:  # a killed worker, or a fault in an edited script
                    attempts[job.key] += 1
                    if attempts[job.key] < _ATTEMPTS:
                        waiting.appendleft(job)
                    else:  # not saved, so that the same command tries it again
                        yield job, {"status": "failed", "error": f"{type(error).__name__}: {error}"}
                else:
                    content = to_json({"checksum": _checksum(result), "result": result}, indent=None)
                    write_atomically(self._result_file(job.key), content)
                    yield job, result

    def _submit(self, job: Job) -> Future[Result]:
        try:
            return self._executor.submit(run_job, job)
        except Exception as error:  # the cluster's scheduler has gone, say
            raise UserError(
                f"No worker can be reached ({type(error).__name__}). The finished runs are saved: "
                "once there are workers again, the same command does the rest."
            ) from None

    def _result_file(self, key: str) -> Path:
        return self.folder / "results" / f"{key}.json"

    def _saved_result(self, key: str) -> Result | None:
        path = self._result_file(key)
        if not path.exists():
            return None
        try:
            saved = read_json(path)
        except NewerFormatError:
            raise
        except UserError:
            saved = {}
        if saved.get("checksum") != _checksum(saved.get("result")):
            say(f"{path} is damaged, so that run is done again.")
            return None
        return saved["result"]


def _checksum(result: Result | None) -> str:
    return hashlib.sha256(json.dumps(result).encode()).hexdigest()[:20]
