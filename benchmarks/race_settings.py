"""Each learner's quickest known settings, by the score to reach. docs/speed.md says how they were chosen."""

from typing import NamedTuple

from snakeClass import Settings

OUR_SETTINGS = {
    25: Settings(
        learning_rate=0.00086,
        gamma=0.85,
        food_reward=4,
        crash_reward=-2.2,
        hidden_layers=(224,),
        dropout=0,
        output_activation="linear",
        replay_samples=5700,
        batch_size=1,
        memory_size=10_000,
        epsilon_start=0.67,
        epsilon_games=23,
    ),
    41: Settings(
        learning_rate=0.0027,
        gamma=0.9952,
        food_reward=6.4,
        crash_reward=-2.6,
        hidden_layers=(384,),
        dropout=0.13,
        output_activation="linear",
        replay_samples=680,
        batch_size=2,
        memory_size=680,
        epsilon_start=1,
        epsilon_games=34,
    ),
}


class PeerSettings(NamedTuple):
    """Those without a comment are arguments of Stable-Baselines3's `DQN`. Its other arguments keep their defaults."""

    food_reward: float  # of the environment
    crash_reward: float  # of the environment
    units: int  # of the one hidden layer
    exploration_moves: int  # over which epsilon falls from 1 to its final value
    exploration_final_eps: float
    learning_rate: float
    gamma: float
    buffer_size: int
    batch_size: int
    train_freq: int
    target_update_interval: int


PEER_SETTINGS = {
    25: PeerSettings(
        food_reward=1.4,
        crash_reward=-0.56,
        units=128,
        exploration_moves=8200,
        exploration_final_eps=0.005,
        learning_rate=0.0083,
        gamma=0.81,
        buffer_size=34_000,
        batch_size=512,
        train_freq=14,
        target_update_interval=170,
    ),
    41: PeerSettings(
        food_reward=5.5,
        crash_reward=-6.8,
        units=416,
        exploration_moves=1200,
        exploration_final_eps=0.46,
        learning_rate=0.022,
        gamma=0.9967,
        buffer_size=28_000,
        batch_size=28,
        train_freq=9,
        target_update_interval=220,
    ),
}
