"""`study` and `tune`: from their flags to a finished folder. Every mistake shows in the plan, before any work.

pandas is imported only after the plan: an agent file may load TensorFlow, which on some Macs has to come first.
"""

import argparse
import contextlib
from pathlib import Path
from typing import Any

import snakeClass
from snakeClass import Settings
from snakekit.run.starting_agent import with_starting_agent
from snakekit.run.summary import settings_that_apply
from snakekit.settings.checked import SETTINGS_FILE, describe, flag_of
from snakekit.storage.files import refuse_zip
from snakekit.system.console import UserError, require_packages, say
from snakekit.system.stopping import StopRequest
from snakelab.studies import designs
from snakelab.studies.designs import Arm
from snakelab.studies.folder import StudyFolder
from snakelab.studies.workers import open_workers


def run(flags: argparse.Namespace) -> int:
    base, arms = _plan(flags)
    require_packages("optuna" if flags.name == "tune" else "statsmodels")
    from snakelab.studies import findings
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
                if flags.name == "tune":
                    from snakelab.studies.tune import tune  # here, because only it needs Optuna

                    report = tune(runner, base, flags.trials, flags.seeds)
                elif flags.name == "factorial":
                    from snakelab.studies.factorial import run_factorial  # here, because its imports are slow

                    report = run_factorial(runner, base, arms)
                else:
                    runner.run(arms, "study")
                    report = runner.begin_report()
                    findings.WRITERS[flags.name](report)
        except InterruptedError:
            say(f"Stopped. The finished runs are saved in {folder.path}; the same command does the rest.")
            return stop.exit_code
        report.save()
    return int((report.runs["status"] == "failed").any())


def _plan(flags: argparse.Namespace) -> tuple[Settings, list[Arm]]:
    if (flags.name == "sweep") != bool(flags.vary):
        raise UserError("--vary goes with sweep, which needs it: study sweep --vary gamma=0.5,0.9,0.99")
    kinds = designs.varied_variants(flags.vary)
    if kinds and "variant" in flags:
        raise UserError("This study varies VARIANT itself. Leave out --variant.")
    from_file = _read_settings(flags.settings, [flags.kind, *kinds]) if flags.settings else {}
    if "variant" in from_file and "variant" not in flags:
        kinds = kinds or [Settings.with_variant(from_file["variant"])]
    bases = [_base_settings(kind, from_file, flags) for kind in kinds or [flags.kind]]
    known = dict.fromkeys(name for base in bases for name in base.names() if name not in designs.NEVER_VARIED)
    for name in (*designs.read_vary(flags.vary), *flags.kind.given_in(flags)):
        if name not in known:
            raise UserError(f"This study cannot set or vary {name!r}. A setting's NAME is one of {', '.join(known)}.")
    return bases[0], [] if flags.name == "tune" else [arm for base in bases for arm in _arms(flags, base)]


def _read_settings(path: Path, kinds: list[type[Settings]]) -> dict[str, Any]:
    """The file may hold the constants of any one of the variants."""
    refuse_zip(path)
    path = path / SETTINGS_FILE if path.is_dir() else path
    for kind in kinds[:-1]:
        with contextlib.suppress(UserError):
            return kind.read_file(path)
    return kinds[-1].read_file(path)


def _base_settings(kind: type[Settings], from_file: dict[str, Any], flags: argparse.Namespace) -> Settings:
    values = {name: value for name, value in from_file.items() if name in kind.names()} | kind.given_in(flags)
    values |= {"variant": kind.variant_name(), "seed": None, "display": False, "speed": 0}
    if flags.name == "tune":
        values["weights"] = None  # the search chooses the network's shape
    return with_starting_agent(kind(**values))


def _arms(flags: argparse.Namespace, base: Settings) -> list[Arm]:
    seeds = range(flags.seeds or (3 if flags.name == "factorial" else 10))
    if flags.name == "sweep":
        arms = designs.sweep_arms(base, seeds, designs.read_vary(flags.vary))
    else:
        arms = designs.DESIGNS[flags.name](base, seeds)
    if any(arm.settings.weights != base.weights for arm in arms):
        arms = [Arm(arm.label, with_starting_agent(arm.settings), arm.seeds, arm.also_play_on) for arm in arms]
    elif base.weights:
        for name in ("hidden_layers", "output_activation"):
            if any(getattr(arm.settings, name) != getattr(base, name) for arm in arms):
                raise UserError(f"The agent in WEIGHTS fixes {name.upper()}, so it cannot vary. Add --weights none.")
    for name in base.given_in(flags) if flags.name != "growing-board" else ():  # there, flags set where growth starts
        if len({getattr(arm.settings, name) for arm in arms}) > 1:
            raise UserError(f"This study varies {name.upper()} itself. Leave out {flag_of(name)}.")
    return arms
