"""From a study's flags to its arms. Every mistake shows here, before any work.

This file must not import pandas: an agent file may load TensorFlow, which on some Macs has to come first.
"""

import argparse
import dataclasses

from snakeClass import Settings
from snakekit.console import UserError
from snakekit.run.starting_agent import with_starting_agent
from snakekit.settings import SETTINGS_FILE, flag_of
from snakelab.studies import designs
from snakelab.studies.designs import Arm


def plan_study(flags: argparse.Namespace) -> tuple[Settings, list[Arm]]:
    """The settings to start from, and the arms. `tune` has none yet."""
    base = _base_settings(flags)
    return base, _arms(flags, base)


def _base_settings(flags: argparse.Namespace) -> Settings:
    """The constants, overridden by --settings, overridden by flags."""
    values = {}
    if path := flags.settings:
        values = flags.kind.read_file(path / SETTINGS_FILE if path.is_dir() else path)
    values |= flags.kind.given_in(flags) | {"seed": None, "display": False, "speed": 0}
    if flags.name == "tune":
        values["weights"] = None  # the search chooses the network's shape
    return with_starting_agent(Settings(**values))


def _arms(flags: argparse.Namespace, base: Settings) -> list[Arm]:
    if (flags.name == "sweep") != bool(flags.vary):
        raise UserError("--vary goes with sweep, which needs it: study sweep --vary gamma=0.5,0.9,0.99")
    if flags.name == "tune":
        return []
    seeds = range(flags.seeds or (3 if flags.name == "factorial" else 10))
    if flags.name == "sweep":
        arms = designs.sweep_arms(base, seeds, designs.read_vary(flags.vary))
    else:
        arms = designs.DESIGNS[flags.name](base, seeds)
    arms = _fitted_to_starting_agents(arms, base)
    if flags.name != "growing-board":  # there, the board's flags set where growth starts
        _refuse_varied_flags(flags, arms)
    return arms


def _fitted_to_starting_agents(arms: list[Arm], base: Settings) -> list[Arm]:
    if any(arm.settings.weights != base.weights for arm in arms):
        return [dataclasses.replace(arm, settings=with_starting_agent(arm.settings)) for arm in arms]
    for name in ("hidden_layers", "output_activation"):
        if base.weights and any(getattr(arm.settings, name) != getattr(base, name) for arm in arms):
            raise UserError(f"The agent in WEIGHTS fixes {name.upper()}, so it cannot vary. Add --weights none.")
    return arms


def _refuse_varied_flags(flags: argparse.Namespace, arms: list[Arm]) -> None:
    for name in flags.kind.given_in(flags):
        if len({getattr(arm.settings, name) for arm in arms}) > 1:
            raise UserError(f"This study varies {name.upper()} itself. Leave out {flag_of(name)}.")
