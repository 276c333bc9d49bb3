"""One learner's race to an evaluation mean. It has a process to itself, so the clock includes loading its library.

python -m benchmarks.race snakeClass|stable-baselines3 GOAL SEED
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.race_settings import OUR_SETTINGS, PEER_SETTINGS
from DQN import DQNAgent
from snakeClass import Settings, new_agent, train
from snakekit.speed.backend import claim_process, load_tensorflow
from snakelab.players.measure import numbered_game, play_games
from snakelab.players.trained import NetworkAgent

MOST_MOVES = {25: 30_000, 41: 80_000}  # by goal. A learner that needs more has missed it
EVALUATION_GAMES = 100
_SCREENING_GAMES = 8  # these few spare the full evaluation while a learner is still far from its goal
_SCREENING_SHARE = 0.85  # of the goal

Network = Callable[[np.ndarray], np.ndarray]  # from a batch of states to their Q-values


class Result(NamedTuple):
    is_reached: bool
    moves: int
    seconds: float  # of processor time since the process began, without the evaluations
    seconds_to_start: float  # those of them before the first move


class Referee:
    """Evaluates a learner between its games, in the same way for each, with the clock stopped."""

    def __init__(self, goal: int, seed: int) -> None:
        """Make it just before the learner's first move."""
        self._goal = goal
        self._board = Settings(seed=seed)
        self._seconds_to_start = time.process_time()
        self._seconds_evaluating = 0.0
        self._next_evaluation = 1000  # in moves of training
        self._moves = 0
        self._is_reached = False

    def ends_race(self, moves: int, network: Network) -> bool:
        """Call it after each game, with the moves of all games so far."""
        self._moves = moves
        if moves > MOST_MOVES[self._goal]:
            return True
        if moves >= self._next_evaluation:
            self._next_evaluation = round(1.1 * moves) + 500
            start = time.process_time()
            self._is_reached = self._reaches_goal(network)
            self._seconds_evaluating += time.process_time() - start
        return self._is_reached

    def result(self) -> Result:
        seconds = time.process_time() - self._seconds_evaluating
        return Result(self._is_reached, self._moves, seconds, self._seconds_to_start)

    def _reaches_goal(self, network: Network) -> bool:
        player = NetworkAgent(network, DQNAgent.get_state)

        def mean_score(numbers: range) -> float:
            games = (numbered_game(self._board, number) for number in numbers)
            return statistics.fmean(outcome.score for outcome in play_games(player, games))

        screening = range(EVALUATION_GAMES, EVALUATION_GAMES + _SCREENING_GAMES)
        if mean_score(screening) < _SCREENING_SHARE * self._goal:
            return False
        return mean_score(range(EVALUATION_GAMES)) >= self._goal


def race_ours(goal: int, seed: int) -> Result:
    claim_process()  # as `python snakeClass.py` does
    load_tensorflow()
    settings = OUR_SETTINGS[goal].but(seed=seed, games=MOST_MOVES[goal])  # more games than it can play
    agent = new_agent(settings)

    def network(states: np.ndarray) -> np.ndarray:
        return np.array([agent.q_values(state) for state in states])

    referee = Referee(goal, seed)
    moves = 0
    for record in train(agent, settings):
        moves += record.steps
        if referee.ends_race(moves, network):
            break
    return referee.result()


def race_peer(goal: int, seed: int) -> Result:
    # Imported here, so that they are on the peer's clock alone. Its logger would load TensorBoard, if that is
    # installed, and with it all of TensorFlow. Those seconds are not the peer's own, so it is told that there is none.
    sys.modules["tensorboard"] = None  # type: ignore[assignment]
    from stable_baselines3 import DQN

    from snakelab.gym_env import SnakeEnv

    settings = PEER_SETTINGS[goal]
    model = DQN(
        "MlpPolicy",
        SnakeEnv(food_reward=settings.food_reward, crash_reward=settings.crash_reward),
        policy_kwargs={"net_arch": [settings.units], "optimizer_kwargs": {"fused": True}},  # its quickest Adam
        learning_rate=settings.learning_rate,
        gamma=settings.gamma,
        buffer_size=settings.buffer_size,
        batch_size=settings.batch_size,
        train_freq=settings.train_freq,
        target_update_interval=settings.target_update_interval,
        exploration_fraction=settings.exploration_moves / MOST_MOVES[goal],
        exploration_final_eps=settings.exploration_final_eps,
        device="cpu",
        seed=seed,
    )

    def network(states: np.ndarray) -> np.ndarray:
        observations, _ = model.policy.obs_to_tensor(states.copy())  # PyTorch warns of an array that is read-only
        return model.q_net(observations).detach().numpy()

    def goes_on(its_locals: dict[str, np.ndarray], its_globals: object) -> bool:
        """Stable-Baselines3 calls this after each move."""
        has_game_ended = its_locals["dones"][0]
        return not (has_game_ended and referee.ends_race(model.num_timesteps, network))

    referee = Referee(goal, seed)
    model.learn(MOST_MOVES[goal], callback=goes_on)
    return referee.result()


LEARNERS = {"snakeClass": race_ours, "stable-baselines3": race_peer}

if __name__ == "__main__":
    learner, goal, seed = sys.argv[1:]
    print(json.dumps(LEARNERS[learner](int(goal), int(seed))))
