"""`study` and `tune`: from their flags to a finished folder. Every mistake shows in the plan, before any work.

pandas is imported only after the plan: an agent file may load TensorFlow, which on some Macs has to come first.
"""

import argparse
import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import snakeClass
from snakeClass import Settings
from snakekit.run.starting_agent import with_starting_agent
from snakekit.run.summary import settings_that_apply
from snakekit.settings.checked import SETTINGS_FILE, describe, flag_of
from snakekit.storage.files import refuse_zip
from snakekit.system.console import UserError, require_packages, say
from snakekit.system.stopping import StopRequest
from snakelab.studies import designs, sweep
from snakelab.studies.designs import Arm
from snakelab.studies.folder import StudyFolder
from snakelab.studies.workers import open_workers

if TYPE_CHECKING:
    from snakelab.studies.report import Report
    from snakelab.studies.runner import Runner

_SEEDS = 10
_REPLICATES = 3  # of the factorial design, which has 32 runs in each


def run(flags: argparse.Namespace) -> int:
    """Do the runs that the folder lacks, and write the report. The exit code is 1 if any failed, or that of a stop."""
    base, arms = _plan(flags)
    require_packages("optuna" if flags.name == "tune" else "statsmodels")
    from snakelab.studies.runner import Runner

    settings = [arm.settings for arm in arms] or [base]
    folder = StudyFolder(flags.out or Path("studies", flags.name), flags.name, settings)
    with StopRequest() as stop, open_workers(flags.jobs, flags.cluster) as workers, folder.locked():
        shared = designs.in_common([settings_that_apply(each) for each in settings])
        say(describe({name: value for name, value in shared.items() if name not in designs.NEVER_VARIED}))
        say(f"Using the scripts in {Path(snakeClass.__file__).parent}. Runs at a time: {workers.slots}.")
        runner = Runner(folder, workers, stop, sum(len(arm.seeds) for arm in arms))
        try:
            with runner.progress:
                report = _carry_out(flags, runner, base, arms)
        except InterruptedError:
            say(f"Stopped. The finished runs are saved in {folder.path}; the same command does the rest.")
            return stop.exit_code
        report.save()
    return 1 if (report.runs["status"] == "failed").any() else 0


def _carry_out(flags: argparse.Namespace, runner: "Runner", base: Settings, arms: list[Arm]) -> "Report":
    """Run all stages of the study, and return its report, which is not yet saved."""
    if flags.name == "tune":
        from snakelab.studies.tune import tune  # here, because only it needs Optuna

        return tune(runner, base, flags.trials, flags.seeds)
    if flags.name == "factorial":
        from snakelab.studies.factorial import run_factorial  # here, because its imports are slow

        return run_factorial(runner, base, arms)
    from snakelab.studies.findings import WRITERS

    runner.run(arms, "study")
    report = runner.begin_report()
    WRITERS[flags.name](report)
    return report


def _plan(flags: argparse.Namespace) -> tuple[Settings, list[Arm]]:
    """The settings to start from, and the arms. `tune` has none yet."""
    if (flags.name == "sweep") != bool(flags.vary):
        raise UserError("--vary goes with sweep, which needs it: study sweep --vary gamma=0.5,0.9,0.99")
    bases = _base_of_each_variant(flags)
    known = dict.fromkeys(name for base in bases for name in base.names() if name not in designs.NEVER_VARIED)
    for name in (*sweep.read_vary(flags.vary), *flags.kind.given_in(flags)):
        if name not in known:
            raise UserError(f"This study cannot set or vary {name!r}. A setting's NAME is one of {', '.join(known)}.")
    if flags.name == "tune":
        return bases[0], []
    return bases[0], [arm for base in bases for arm in _arms(flags, base)]


def _base_of_each_variant(flags: argparse.Namespace) -> list[Settings]:
    """For each variant that --vary names. Without any, for the one of --variant, --settings or the constant."""
    varied = sweep.varied_variants(flags.vary)
    if varied and "variant" in flags:
        raise UserError("This study varies VARIANT itself. Leave out --variant.")
    from_file = _read_settings(flags.settings, [flags.kind, *varied]) if flags.settings else {}
    if varied:
        kinds = varied
    elif "variant" in from_file and "variant" not in flags:
        kinds = [Settings.with_variant(from_file["variant"])]
    else:
        kinds = [flags.kind]
    return [_base_settings(kind, from_file, flags) for kind in kinds]


def _read_settings(path: Path, kinds: list[type[Settings]]) -> dict[str, Any]:
    """The values in a settings file, or in a folder's. It may hold the constants of any one of the variants."""
    refuse_zip(path)
    if path.is_dir():
        path = path / SETTINGS_FILE
    for kind in kinds[:-1]:
        with contextlib.suppress(UserError):
            return kind.read_file(path)
    return kinds[-1].read_file(path)


def _base_settings(kind: type[Settings], from_file: dict[str, Any], flags: argparse.Namespace) -> Settings:
    """The constants, a variant's among them, overridden by --settings, overridden by flags."""
    values = {name: value for name, value in from_file.items() if name in kind.names()}
    values |= kind.given_in(flags)
    values |= {"variant": kind.variant_name(), "seed": None, "display": False, "speed": 0}
    if flags.name == "tune":
        values["weights"] = None  # the search chooses the network's shape
    return with_starting_agent(kind(**values))


def _arms(flags: argparse.Namespace, base: Settings) -> list[Arm]:
    """The study's arms for one variant. A flag or a starting agent that the design would overrule is refused."""
    default_seeds = _REPLICATES if flags.name == "factorial" else _SEEDS
    seeds = range(flags.seeds or default_seeds)
    if flags.name == "sweep":
        arms = sweep.sweep_arms(base, seeds, sweep.read_vary(flags.vary))
    else:
        arms = designs.DESIGNS[flags.name](base, seeds)
    if any(arm.settings.weights != base.weights for arm in arms):
        arms = [Arm(arm.label, with_starting_agent(arm.settings), arm.seeds, arm.also_play_on) for arm in arms]
    elif base.weights:
        _refuse_another_network(base, arms)
    if flags.name != "growing-board":  # there, flags set where growth starts
        _refuse_flags_that_vary(base.given_in(flags), arms)
    return arms


def _refuse_another_network(base: Settings, arms: list[Arm]) -> None:
    """For arms that all start from `base`'s agent, which brings its own network."""
    for name in ("hidden_layers", "output_activation"):
        if any(getattr(arm.settings, name) != getattr(base, name) for arm in arms):
            raise UserError(f"The agent in WEIGHTS fixes {name.upper()}, so it cannot vary. Add --weights none.")


def _refuse_flags_that_vary(given: Iterable[str], arms: list[Arm]) -> None:
    """A flag for a setting in which the arms differ would do nothing, and the user would not know."""
    for name in given:
        if len({getattr(arm.settings, name) for arm in arms}) > 1:
            raise UserError(f"This study varies {name.upper()} itself. Leave out {flag_of(name)}.")
