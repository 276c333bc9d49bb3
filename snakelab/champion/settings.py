"""The flags of the `champion` command. This loads without Numba, so that --help is quick."""

from dataclasses import dataclass
from typing import Literal

from snakekit.settings.checked import Checked, setting

MINUTES = 10  # minutes to train for
STEPS = None  # moves to train for, in place of minutes
SEED = None  # a whole number repeats a training by steps; None draws one and prints it
SENSES = "lanes"  # "bits" (the 11 of DQN.py), "space" (and searches), "lanes" (and lanes), or "view" (no search)

CHAMPION_FILE = "champion.json"  # where a training's folder keeps them


@dataclass(frozen=True, kw_only=True)
class ChampionSettings(Checked):
    """The constants above with their limits."""

    minutes: float = setting(MINUTES, gt=0, le=10_000)
    steps: int | None = setting(STEPS, ge=1, le=10**11)
    seed: int | None = setting(SEED, ge=0, le=2**32 - 1)
    senses: Literal["bits", "space", "lanes", "view"] = setting(SENSES)
