"""What a run prints: its settings, its scores as they come, and how it went."""

from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from snakekit.agent.base import BaseAgent
from snakekit.run.scores import LATE_GAMES, SCORES_FILE, GameRecord
from snakekit.run.verdict import check_command, verdict
from snakekit.system.console import python_command, say
from snakekit.user_code.probes import q_values_in_positions
from snakekit.user_code.variants import WithVariant

_LONG_RUN = 1000
_FIRST_GAMES = 300  # in a long run, only these get a line each


def settings_that_apply(settings: WithVariant) -> dict[str, Any]:
    """An agent that makes a model just for its file, as a table does, learns without the network."""
    has_network = not settings.agent_class or settings.agent_class.saved_model is BaseAgent.saved_model
    idle = [] if has_network else ["hidden_layers", "dropout", "output_activation", "batch_size", "compile"]
    if not settings.weights:
        idle.append("warm_up_games")
    return {name: value for name, value in settings.values().items() if name not in idle}


def say_progress(records: list[GameRecord], games: int) -> None:
    number = records[-1].game
    span = 100 if games <= 20_000 else 1000
    if games <= _LONG_RUN or number <= _FIRST_GAMES:
        say(f"Game {number}      Score: {records[-1].score}")
    elif number == _FIRST_GAMES + 1:
        say(f"From here on, one line sums up {span} games. {SCORES_FILE} has them all.")
    elif number % span == 0:
        scores = [record.score for record in records[-span:]]
        say(f"{number:,} of {games:,} played. The last {span}: mean {fmean(scores):.1f}, best {max(scores)}")


def say_scores(records: list[GameRecord], agent: BaseAgent, settings: WithVariant, can_be_probed: bool) -> None:
    say()
    if not records:
        return
    scores = [record.score for record in records]
    late = scores[-LATE_GAMES:]
    endings = Counter(record.ending for record in records)
    say(f"Lowest score: {min(scores)}   Best: {max(scores)}   Mean of the last {len(late)}: {fmean(late):.1f}")
    say("Endings: " + ", ".join(f"{count} {ending}" for ending, count in endings.most_common()))
    q_values = q_values_in_positions(agent, settings) if can_be_probed else np.eye(3) / 2  # else only scores are judged
    if line := verdict(records, q_values, settings):
        say(line)


def say_next_commands(folder: Path, settings: WithVariant) -> None:
    say("To watch it play, to see what it has learned, and to look for faults in the code:")
    for command in ("watch", "explain"):
        say("  " + python_command("-m", "snakelab", command, folder, *settings.flags_for_code()))
    say("  " + check_command(settings))
