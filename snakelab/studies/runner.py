"""Running a study's arms: each result is saved as it arrives, none is done twice, and each becomes a row."""

import math
import sys
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from statistics import fmean

import pandas as pd
from tqdm import tqdm

from snakekit.run.scores import LATE_GAMES
from snakekit.run.summary import settings_that_apply
from snakekit.settings.checked import show
from snakekit.system.console import Unbreakable, UserError, say
from snakekit.system.stopping import StopRequest
from snakekit.user_code.places import where
from snakelab.studies.designs import NEVER_VARIED, Arm
from snakelab.studies.folder import StudyFolder
from snakelab.studies.job import Job, Result, run_job
from snakelab.studies.report import Report
from snakelab.studies.workers import Workers

_ATTEMPTS = 3


class Runner:
    def __init__(self, folder: StudyFolder, workers: Workers, stop: StopRequest, runs: int) -> None:
        self._folder = folder
        self._workers = workers
        self._stop = stop
        stream = Unbreakable(sys.stderr)
        self.progress = tqdm(total=runs, unit="run", smoothing=0.05, leave=False, file=stream, dynamic_ncols=True)
        self._results: dict[str, Result] = {}  # by key
        self._best_keys: dict[str, str] = {}  # by arm
        self._rows: list[dict[str, object]] = []

    def run(self, arms: Sequence[Arm], stage: str, keep_agents: bool = True) -> pd.DataFrame:
        """A row for each run. Only those without a saved result are trained. A stop raises InterruptedError."""
        starts = {name: Path(name).read_bytes() for name in {arm.settings.weights for arm in arms} if name}
        jobs: dict[str, list[Job]] = {}
        for label, settings, seeds, also_play_on in arms:
            start = starts.get(settings.weights or "", b"")
            jobs[label] = [Job(settings.but(seed=seed), also_play_on, keep_agents, start) for seed in seeds]
        unique = {job.key: job for rivals in jobs.values() for job in rivals}
        self._results |= {key: result for key in unique if (result := self._folder.result(key))}
        missing = [job for key, job in unique.items() if key not in self._results]
        self.progress.total -= sum(map(len, jobs.values())) - len(missing)  # they would spoil the time left
        self.progress.set_description(stage)
        self._train(missing, jobs)
        if keep_agents:
            self._secure_best_agents(jobs)
        rows = [_row(stage, arm, job, self._results[job.key]) for arm in jobs for job in jobs[arm]]
        self._rows += rows
        return pd.DataFrame(rows)

    def begin_report(self) -> Report:
        self.progress.close()
        if (reused := len(self._results) - self.progress.n) > 0:
            say(f"{reused} runs were saved already, and were not done again.")
        agents = self._folder.begin_report(self._results, self._best_keys)
        return Report(self._folder.path, pd.DataFrame(self._rows), agents)

    def _drop_all_agents_but_the_best(self, jobs: list[Job]) -> Job | None:
        finished = [job for job in jobs if self._results.get(job.key, {}).get("status") == "ok"]
        best = max(finished, key=lambda job: self._results[job.key]["greedy"]["mean"], default=None)
        for job in finished:
            if job is not best:
                self._folder.file_of(job.key, ".keras").unlink(missing_ok=True)
        return best

    def _secure_best_agents(self, arms: dict[str, list[Job]]) -> None:
        """Train again where the best run's agent is gone, as it may be after fewer --seeds."""
        best = {arm: job for arm, jobs in arms.items() if (job := self._drop_all_agents_but_the_best(jobs))}
        if lost := {arm: job for arm, job in best.items() if not self._folder.has_agent(job.key)}:
            say(f"The best run's agent is missing or damaged, so that run is trained again for: {'; '.join(lost)}.")
            self.progress.total += len(lost)
            self._train(list(lost.values()), arms)
        self._best_keys |= {arm: job.key for arm, job in best.items() if self._folder.has_agent(job.key)}

    def _train(self, jobs: list[Job], arms: dict[str, list[Job]]) -> None:
        rivals = {job.key: of_arm for of_arm in arms.values() for job in of_arm}
        waiting, attempts = deque(jobs), Counter[str]()
        running: dict[Future[Result], Job] = {}
        while waiting or running:
            if self._stop.requested:
                raise InterruptedError
            if not self._workers.are_reachable():  # Dask would wait for ever
                saved = f"The finished runs are saved in {self._folder.path}"
                raise UserError(f"The cluster's scheduler has gone. {saved}: restart it, and run this command again.")
            while waiting and len(running) < self._workers.slots:
                job = waiting.popleft()
                running[self._workers.submit(run_job, job)] = job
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
                        continue
                    result = {"status": "failed", "error": f"{type(error).__name__}: {error}{where(error)}"}
                else:  # a failure is not saved, so the same command tries it again
                    self._folder.save(job.key, result)
                self._results[job.key] = result
                self._drop_all_agents_but_the_best(rivals[job.key])
                self.progress.update()


def _row(stage: str, arm: str, job: Job, result: Result) -> dict[str, object]:
    """Columns that start with `_` are for the report, and stay out of runs.csv."""
    values = {name: value for name, value in job.settings.values().items() if name not in NEVER_VARIED}
    settings = {name: show(value) if isinstance(value, tuple) else value for name, value in values.items()}
    settings["weights"] = settings["weights"] and Path(settings["weights"]).name
    applying = {name: settings[name] for name in settings_that_apply(job.settings) if name in settings}
    row: dict[str, object] = {"stage": stage, "arm": arm, "seed": job.settings.seed, "status": result["status"]}
    row |= dict.fromkeys(["lowest", "best", "last_50", "greedy_mean", "greedy_best", "greedy_filled"], math.nan)
    row |= {"_settings": settings, "_applying": applying, "_error": result.get("error")}
    row |= {"_scores": result.get("scores"), "_train_endings": {}, "_greedy_endings": {}}
    if result["status"] == "ok":
        scores, greedy = result["scores"], result["greedy"]
        row |= {"lowest": min(scores), "best": max(scores), "last_50": fmean(scores[-LATE_GAMES:])}
        row |= {f"greedy_{name}": greedy[name] for name in ("mean", "best", "filled")}
        row["_train_endings"] = {name: count / len(scores) for name, count in Counter[str](result["endings"]).items()}
        row["_greedy_endings"] = {name: count / greedy["games"] for name, count in greedy["endings"].items()}
        for side, played in result["elsewhere"].items():
            row |= {f"on_{side}_mean": played["mean"], f"on_{side}_filled": played["filled"]}
    row |= {name: value for name, value in settings.items() if name not in row}
    return row | {"cpu_seconds": result.get("seconds", math.nan)}
