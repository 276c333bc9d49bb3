"""The type and the limits of each constant that the two scripts come with."""

from dataclasses import dataclass
from typing import Literal

from snakekit.settings.checked import Checked, setting


@dataclass(frozen=True, kw_only=True)
class ShippedSettings(Checked):
    """No run takes a value from here. The values only tell a figure's subtitle which constants have been edited."""

    learning_rate: float = setting(0.0005, gt=0, le=1)
    gamma: float = setting(0.9, ge=0, le=1)
    food_reward: float = setting(10, ge=-1_000_000, le=1_000_000)
    crash_reward: float = setting(-10, ge=-1_000_000, le=1_000_000)
    hidden_layers: tuple[int, ...] = setting((120, 120, 120), ge=1, le=1024)
    dropout: float = setting(0.15, ge=0, lt=1)
    output_activation: Literal["softmax", "linear"] = setting("softmax")
    replay_samples: int = setting(1000, ge=0, le=100_000)
    batch_size: int = setting(1, ge=1, le=100_000)
    memory_size: int = setting(200_000, ge=1, le=2_000_000)
    compile: bool = setting(True)

    games: int = setting(150, ge=1, le=1_000_000)
    display: bool = setting(True)
    speed: float = setting(100, ge=0, le=1_000_000)
    board_width: int = setting(20, ge=4, le=200)
    board_height: int = setting(20, ge=4, le=200)
    seed: int | None = setting(None, ge=0, le=2**32 - 1)
    weights: str | None = setting(None)
    warm_up_games: int = setting(100, ge=0, le=1_000_000)
    epsilon_start: float = setting(0.4, ge=0, le=1)
    epsilon_games: int = setting(80, ge=0, le=1_000_000)
    grow_share: float | None = setting(None, gt=0, le=1)
    grow_limit: int = setting(40, ge=4, le=200)
    variant: str | None = setting(None)
