"""Running a study's arms: each result is saved as it arrives, none is done twice, and each becomes a row."""

import sys
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from snakekit.system.console import Unbreakable, UserError, say
from snakekit.system.stopping import StopRequest
from snakekit.user_code.places import where
from snakelab.studies.designs import Arm
from snakelab.studies.folder import StudyFolder
from snakelab.studies.job import Job, Result, run_job
from snakelab.studies.report import Report
from snakelab.studies.run_table import row_of
from snakelab.studies.workers import Workers

_ATTEMPTS = 3  # at a run, before it counts as failed
_SECONDS_BETWEEN_LOOKS = 0.2  # for a request to stop, while runs are under way


class Runner:
    """Gets the results of a study's stages, from its folder or from the workers, and collects them for the report.

    `runs` is how many the progress bar expects. A study that plans more adds them to `progress.total`.
    """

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
        """A row for each run. Only those without a saved result are trained. A stop raises InterruptedError.

        `stage` names this part of the study in the rows. With `keep_agents`, each arm's best agent is kept.
        """
        jobs = _jobs_of(arms, keep_agents)
        every_job = [job for of_arm in jobs.values() for job in of_arm]
        missing = self._load_saved_results(every_job)
        self.progress.total -= len(every_job) - len(missing)  # they would spoil the time left
        self.progress.set_description(stage)
        self._train(missing, jobs)
        if keep_agents:
            self._secure_best_agents(jobs)
        rows = []
        for arm, of_arm in jobs.items():
            rows += [row_of(stage, arm, job.settings, self._results[job.key]) for job in of_arm]
        self._rows += rows
        return pd.DataFrame(rows)

    def begin_report(self) -> Report:
        """End the training, and start the report on all stages so far. It takes the place of the folder's last one."""
        self.progress.close()
        reused = len(self._results) - self.progress.n
        if reused > 0:
            say(f"{reused} runs were saved already, and were not done again.")
        agents = self._folder.begin_report(self._results, self._best_keys)
        return Report(self._folder.path, pd.DataFrame(self._rows), agents)

    def _load_saved_results(self, jobs: list[Job]) -> list[Job]:
        """Returns the jobs that still have no result. Of those with the same key, it returns only one."""
        unique = {job.key: job for job in jobs}
        for key in unique:
            if result := self._folder.result(key):
                self._results[key] = result
        return [job for key, job in unique.items() if key not in self._results]

    def _best_of(self, jobs: list[Job]) -> Job | None:
        """The finished run with the highest evaluation mean, if any has finished."""
        return max(self._finished(jobs), key=lambda job: self._results[job.key]["greedy"]["mean"], default=None)

    def _finished(self, jobs: list[Job]) -> list[Job]:
        return [job for job in jobs if job.key in self._results and self._results[job.key]["status"] == "ok"]

    def _drop_all_agents_but_the_best(self, jobs: list[Job]) -> None:
        """Of one arm's runs. Thousands of agents would fill the disk."""
        best = self._best_of(jobs)
        for job in self._finished(jobs):
            if job is not best:
                self._folder.file_of(job.key, ".keras").unlink(missing_ok=True)

    def _secure_best_agents(self, arms: dict[str, list[Job]]) -> None:
        """Note each arm's best run for the report. Train it again if its agent is gone, as after fewer --seeds."""
        best = {}
        for arm, jobs in arms.items():
            self._drop_all_agents_but_the_best(jobs)
            if job := self._best_of(jobs):
                best[arm] = job
        lost = {arm: job for arm, job in best.items() if not self._folder.has_agent(job.key)}
        if lost:
            say(f"The best run's agent is missing or damaged, so that run is trained again for: {'; '.join(lost)}.")
            self.progress.total += len(lost)
            self._train(list(lost.values()), arms)
        self._best_keys |= {arm: job.key for arm, job in best.items() if self._folder.has_agent(job.key)}

    def _train(self, jobs: list[Job], arms: dict[str, list[Job]]) -> None:
        """Keep the workers busy until each job has a result. `arms` tells whose agents compete to be kept."""
        rivals = {job.key: of_arm for of_arm in arms.values() for job in of_arm}
        waiting = deque(jobs)
        running: dict[Future[Result], Job] = {}
        attempts: Counter[str] = Counter()
        while waiting or running:
            self._check_that_work_can_go_on()
            while waiting and len(running) < self._workers.slots:
                job = waiting.popleft()
                running[self._workers.submit(run_job, job)] = job
            for future in wait(running, timeout=_SECONDS_BETWEEN_LOOKS, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                result = _result_of(future)
                attempts[job.key] += 1
                if result["status"] == "failed" and attempts[job.key] < _ATTEMPTS:
                    waiting.appendleft(job)
                else:
                    self._keep(job, result, rivals[job.key])

    def _check_that_work_can_go_on(self) -> None:
        """Raise if the user asked to stop, or if the cluster has gone, for which Dask would wait for ever."""
        if self._stop.requested:
            raise InterruptedError
        if not self._workers.are_reachable():
            raise UserError(
                f"The cluster's scheduler has gone. The finished runs are saved in {self._folder.path}: "
                "restart it, and run this command again."
            )

    def _keep(self, job: Job, result: Result, rivals: list[Job]) -> None:
        """Count a run as done. A failure is not saved, so that the same command tries it again."""
        if result["status"] != "failed":
            self._folder.save(job.key, result)
        self._results[job.key] = result
        self._drop_all_agents_but_the_best(rivals)
        self.progress.update()


def _jobs_of(arms: Sequence[Arm], keep_agents: bool) -> dict[str, list[Job]]:
    """By each arm's label, a job for each of its seeds."""
    weights = {arm.settings.weights for arm in arms}
    starting_agents = {file: Path(file).read_bytes() if file else b"" for file in weights}
    jobs = {}
    for arm in arms:
        start = starting_agents[arm.settings.weights]
        jobs[arm.label] = [Job(arm.settings.but(seed=seed), arm.also_play_on, keep_agents, start) for seed in arm.seeds]
    return jobs


def _result_of(future: Future[Result]) -> Result:
    """An error becomes a failed run, so that the others go on. One that only the user can mend ends the study."""
    try:
        return future.result()
    except (UserError, ModuleNotFoundError):
        raise
    except Exception as error:  # a killed worker, or a fault in an edited script
        return {"status": "failed", "error": f"{type(error).__name__}: {error}{where(error)}"}
