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
from snakekit.files import (
    NewerFormatError,
    claim_empty_folder,
    locked,
    read_json,
    to_json,
    write_atomically,
    write_json,
)
from snakekit.stopping import StopRequest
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
        write_json(path / _STUDY_FILE, {"study": name, "code": code_fingerprint()})
        (path / "results").mkdir(exist_ok=True)
        yield


class Runner:
    def __init__(self, folder: Path, executor: Executor, slots: int, stop: StopRequest) -> None:
        self.folder = folder
        self._executor = executor
        self._slots = slots
        self._stop = stop

    def run(self, jobs: Sequence[Job], title: str) -> list[Result]:
        """The jobs' results, in their order. Only those without a saved result are run."""
        unique = {job.key: job for job in jobs}
        results = {key: result for key in unique if (result := self._saved_result(key))}
        missing = [job for key, job in unique.items() if key not in results]
        say(f"{title}: {len(unique)} runs, {len(results)} of them saved already.")
        if missing:
            with tqdm(total=len(unique), initial=len(results), unit="run", smoothing=0.05) as progress:
                for job, result in self._run_missing(missing):
                    results[job.key] = result
                    progress.update()
        return [results[job.key] for job in jobs]

    def _run_missing(self, jobs: list[Job]) -> Iterator[tuple[Job, Result]]:
        waiting, attempts = deque(jobs), Counter[str]()
        running: dict[Future[Result], Job] = {}
        while waiting or running:
            if self._stop.requested:
                raise StoppedError
            while waiting and len(running) < self._slots:
                job = waiting.popleft()
                running[self._executor.submit(run_job, job)] = job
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
