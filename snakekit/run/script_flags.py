"""From the flags of `python snakeClass.py` to a run's settings. Mistakes show here, before any work."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from snakekit.run.folder import add_folder_flags, settings_of_run
from snakekit.run.starting_agent import with_starting_agent
from snakekit.settings.checked import SETTINGS_FILE, flag_of
from snakekit.storage.agent_files import AGENT_FILE, read_about
from snakekit.storage.files import read_json
from snakekit.system.console import Parser, UserError, require_packages, say
from snakekit.user_code.meaning import constants_read
from snakekit.user_code.variants import WithVariant, shipped_names

_EXAMPLES = """examples:
  python snakeClass.py
  python snakeClass.py --learning-rate 0.0001 --no-display --out runs/slow
  python snakeClass.py --resume runs/slow --games 300
  python snakeClass.py --variant tabular"""


def is_in_notebook() -> bool:
    """Whether this runs in a notebook's kernel. Asking does not load IPython."""
    return "IPython" in sys.modules and bool(getattr(sys.modules["IPython"].get_ipython(), "kernel", None))


def read_flags(plain: type[WithVariant], arguments: Sequence[str] | None) -> tuple[argparse.Namespace, WithVariant]:
    """The flags, and the settings that they make of the scripts' class `plain`. This loads no TensorFlow."""
    if arguments is None and is_in_notebook() and not sys.argv[0].endswith("snakeClass.py"):
        arguments = []  # the command line is the kernel's own
    if file := plain.stale_script():
        raise UserError(f"{file.name} was edited after Python loaded it. Restart the kernel, or use !python.")
    plain.check_constants()
    kind = class_for_run(plain, plain.asked_for_in(arguments))
    description = "Train a Q-learning agent to play Snake, and plot its scores."
    parser = Parser(prog="snakeClass.py", description=description, epilog=_EXAMPLES)
    add_folder_flags(parser)
    parser.add_argument("--saved-code", action="store_true", help="resume with the run's own copy of the agent's code")
    parser.add_argument("--tensorboard", action="store_true", help="also write events for TensorBoard")
    kind.add_flags(parser, kind.names())
    flags, unknown = parser.parse_known_args(arguments)
    if unknown:
        _refuse_flags_of_plain_constants(kind, unknown)
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    flags.variant = kind.variant_name()
    if flags.tensorboard:
        require_packages("tensorboard")
    settings = settings_of_run(kind, kind.given_in(flags), flags.resume, SETTINGS_FILE)
    settings.check_get_state()
    _warn_of_constants_read(settings)
    if not flags.resume:
        settings = with_starting_agent(settings)
    return flags, settings


def _refuse_flags_of_plain_constants(kind: type[WithVariant], unknown: list[str]) -> None:
    """Someone who has written a constant, and tries its flag, needs to know why there is none."""
    flags = {word.partition("=")[0] for word in unknown}
    for name in kind.plain_constants():
        if flag_of(name) in flags:
            raise UserError(
                f"{name.upper()} has no flag. A constant gets one if it stands above the settings class, is a number, "
                "a text, True, False or a tuple of numbers, and has a name that is free, which EPSILON is not. "
                f"None needs a type, as in `{name.upper()}: int | None = None`. See docs/settings.md."
            )


def _warn_of_constants_read(settings: WithVariant) -> None:
    """A flag that does nothing would give a wrong result without a word."""
    read = constants_read(settings.code())
    for name in sorted(settings.unlike_constants()):
        if name.upper() in read:
            say(
                f"Warning: the code reads the constant {name.upper()} itself, which {flag_of(name)} and saved "
                f"settings do not change. Write self.settings.{name} instead. The script's own `Game` has no settings: "
                "hand it the value in `Settings.new_game`, as is done with grow_share."
            )


def class_for_run(plain: type[WithVariant], asked: argparse.Namespace) -> type[WithVariant]:
    """The settings class with the code that is asked for: by --variant, by --saved-code, or by a resumed run."""
    if asked.saved_code and (not asked.resume or "variant" in asked):
        raise UserError("--saved-code goes with --resume DIR, and without --variant.")
    file = Path(asked.resume or "", SETTINGS_FILE)
    if not (asked.resume and file.is_file()):
        return plain.with_variant(getattr(asked, "variant", plain.default_of("variant")))
    saved = plain.read_one("variant", read_json(file).get("variant"))
    if asked.saved_code:
        about = read_about(asked.resume / AGENT_FILE)[0] if (asked.resume / AGENT_FILE).exists() else {}
        return plain.with_saved_code(asked.resume, saved, about.get("main_file", ""))
    if "variant" not in asked:
        return plain.for_saved({"variant": saved}, file)
    given = plain.with_variant(asked.variant).variant_name()
    are_both_files = not {given, saved} & {None, *shipped_names()}
    if given != saved and not are_both_files:
        raise UserError(f"VARIANT cannot change on resume: this run has {saved}. Leave out --variant, or start anew.")
    return plain.with_variant(asked.variant, known_as=saved)  # its file may have moved
