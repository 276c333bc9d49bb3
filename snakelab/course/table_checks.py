"""The checks that need no TensorFlow. Each tries many cases, and raises at the first wrong answer."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from snakeClass import Game, Settings, new_agent
from snakekit import ACTIONS, Memory
from snakelab.checks.without_tensorflow import build_without_tensorflow
from snakelab.course import cases
from snakelab.course.cases import WrongAnswerError, is_close, positions, some_numbers, some_share, wrong

_TURNS = ("straight", "right", "left")
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_BITS = [("danger", turn) for turn in _TURNS] + list(itertools.product(("moving", "food"), _WAYS))
_DRAWS = 3000


def _agent(settings: Settings, **changes: Any) -> Any:
    return build_without_tensorflow(lambda: new_agent(settings.but(**changes)))


def _described(game: Game) -> dict[str, Any]:
    snake = {"body, head first": game.player.body[:], "heading": game.player.heading}
    return {"board": f"{game.width}x{game.height}", **snake, "food": game.food.position}


def _is_so(what: str, way: str, game: Game) -> bool:
    if what == "danger":
        return game.danger(_TURNS.index(way)) is not None
    arrow = game.player.heading if what == "moving" else np.subtract(game.food.position, game.player.body[0])
    return bool(np.dot(arrow, _WAYS[way]) > 0)


def check_state(settings: Settings, random: np.random.Generator) -> None:
    earlier = None
    for game in positions(random, games=20):
        given = _described(game)
        right = [int(_is_so(*bit, game)) for bit in _BITS]
        yours: Any = settings.get_state(game)
        if _described(game) != given:
            raise WrongAnswerError("Your code changed the game. It may only look at it.")
        if earlier and not is_close(*earlier):
            raise WrongAnswerError("Your code changed the state that it returned before. Make a new one in each call.")
        if not is_close(right, yours):
            if not is_close(right, yours, tolerance=np.inf):
                raise wrong("The state must be one list of 11 numbers.", given, right, repr(yours))
            names = [" ".join(bit) for bit, one, other in zip(_BITS, right, yours, strict=True) if one != other]
            raise wrong(f"These bits are wrong: {', '.join(names)}.", given, right, np.asarray(yours, float))
        earlier = right, yours


def check_reward(settings: Settings, random: np.random.Generator) -> None:
    cases.require_constant(settings, "step_reward")
    names = "food_reward", "crash_reward", "step_reward"
    for _ in range(3):
        pay = (random.choice(90, 3, replace=False) + 1) / [2, -2, -100]
        agent = _agent(settings, **dict(zip(names, pay.tolist(), strict=True)))
        rewards = {name: getattr(agent.settings, name) for name in names}
        for game in positions(random, games=8):
            name = "crash_reward" if game.crashed else "food_reward" if game.player.just_ate else "step_reward"
            given = {"crashed": game.crashed, "just_ate": game.player.just_ate, "ending": game.ending, **rewards}
            yours = agent.set_reward(game)
            if not is_close(rewards[name], yours):
                raise wrong(f"This move earns the {name}.", given, rewards[name], yours)


def _states_with_values(agent: Any, random: np.random.Generator, rows: np.ndarray) -> list[np.ndarray]:
    numbers = random.choice(2**agent.inputs, len(rows), replace=False)
    states = [((number >> np.arange(agent.inputs)) % 2).astype(np.float32) for number in numbers]
    for state, row in zip(states, rows.tolist(), strict=True):
        agent.q_values(state)[:] = row
        if not is_close(row, agent.q_values(state)):
            raise WrongAnswerError("The check fills the table through `q_values`. Leave that method as it was.")
    return states


def _is_by_chance(count: int, chance: float) -> bool:
    """Seven standard deviations: a right answer lies further off less than once in a billion checks."""
    return abs(count - _DRAWS * chance) <= 7 * (_DRAWS * chance * (1 - chance)) ** 0.5


def check_exploration(settings: Settings, random: np.random.Generator) -> None:
    agent = _agent(settings)
    check_choices(agent, _states_with_values(agent, random, some_numbers(random, (600, len(ACTIONS)))), random)


def check_choices(agent: Any, states: Iterable[np.ndarray], random: np.random.Generator) -> None:
    def choose(state: np.ndarray, epsilon: float) -> int:
        row = list(agent.q_values(state))
        action = agent.choose_action(state, epsilon)
        if not isinstance(action, int | np.integer) or action not in ACTIONS:
            raise wrong("That is no action.", {"Q-values": row, "epsilon": epsilon}, "0, 1 or 2", repr(action))
        if list(agent.q_values(state)) != row:
            raise wrong("Choosing must not change the Q-values.", {"epsilon": epsilon}, row, agent.q_values(state))
        return int(action)

    for state in states:
        row = agent.q_values(state)
        best = [action for action in ACTIONS if row[action] == max(row)]
        action = choose(state, 0.0)
        if action not in best:
            raise wrong("With epsilon 0, choose the best move.", {"Q-values": row, "epsilon": 0}, best[0], action)

    without_ties = [state for state in states if len(set(agent.q_values(state))) == len(ACTIONS)]
    for state, epsilon in zip(without_ties, (1.0, 0.1, some_share(random), some_share(random)), strict=False):
        row = agent.q_values(state)
        chances = [epsilon / 3 + (1 - epsilon) * (value == max(row)) for value in row]
        _check_draws([choose(state, epsilon) for _ in range(_DRAWS)], chances, {"Q-values": row, "epsilon": epsilon})


def _check_draws(actions: list[int], chances: list[float], given: dict[str, object]) -> None:
    counts = [actions.count(action) for action in ACTIONS]
    if not all(map(_is_by_chance, counts, chances)):
        what = f"In {_DRAWS} calls, the actions 0, 1 and 2 must come up about this often."
        raise wrong(what, given, np.round(np.multiply(chances, _DRAWS)), counts)


def check_q_learning(settings: Settings, random: np.random.Generator, is_sarsa: bool = False) -> None:
    """It calls the agent as the training loop does. For SARSA, a move is followed by one that ends the game."""
    for number in range(8):
        agent = _agent(settings, gamma=some_share(random), learning_rate=some_share(random))
        lesson = cases.some_lesson(random, rows=25, moves=12, gamma=agent.settings.gamma)
        if number == 7 and not is_sarsa:  # the bits often stay the same after a move
            lesson = dataclasses.replace(lesson, next_state=lesson.state, value=None)
        *states, elsewhere = _states_with_values(agent, random, np.vstack([lesson.q, [0, 0, 0]]))
        next_actions = random.integers(len(ACTIONS), size=len(lesson.state)) * (1 - lesson.done)
        for move, (row, next_row) in enumerate(zip(lesson.state, lesson.next_state, strict=True)):
            action, reward, done = int(lesson.action[move]), float(lesson.reward[move]), bool(lesson.done[move])
            agent.train_short_memory(states[row], action, reward, states[next_row].copy(), done)
            if is_sarsa and not done:
                agent.train_short_memory(elsewhere, int(next_actions[move]), 1.0, elsewhere, True)
        after = np.array([agent.q_values(state) for state in states], float)
        step = agent.settings.learning_rate
        more = {"learning_rate": [step] * len(next_actions)}
        slips = {}
        if is_sarsa:
            more["next_action"] = next_actions.tolist()
            slips["Your target is Q-learning's: it uses the best next move."] = lesson.value
            lesson = dataclasses.replace(lesson, value=next_actions.choose(lesson.next.T))
        cases.judge_update(lesson, after, step, more, slips)


def check_replay(settings: Settings, random: np.random.Generator) -> None:
    finished = WrongAnswerError("Your buffer hands its work to the project's own, kit.Memory. Write it yourself.")
    with mock.patch.object(Memory, "add", side_effect=finished):
        for capacity in (4, 1, *random.integers(5, 60, 3).tolist()):
            _check_buffer(_agent(settings, memory_size=capacity).buffer, capacity, random)


def _check_buffer(buffer: Any, capacity: int, random: np.random.Generator) -> None:
    """The moves are numbered 1, 2, 3 and so on. Each has its number as its reward."""
    moves: dict[int, tuple[Any, ...]] = {}

    def sample(count: int) -> list[int]:
        drawn = buffer.sample(count)
        if not isinstance(drawn, Collection) or not all(isinstance(move, Sequence | np.ndarray) for move in drawn):
            raise wrong("`sample` must return a list of moves.", {"count": count}, "a list of tuples", repr(drawn))
        return sorted(int(move[2]) for move in drawn)

    for number in range(1, 3 * capacity + 3):
        state, next_state = random.integers(2, size=(2, 11)).astype(np.float32)
        moves[number] = state, number % 3, float(number), next_state, number % 4 == 0
        buffer.add(moves[number])
        kept = list(moves)[-capacity:]
        given = {"capacity": capacity, "added": f"moves 1 to {number}"}
        if len(buffer) != len(kept):
            raise wrong("len(buffer) is wrong. Does it change in `sample`?", given, len(kept), len(buffer))
        for count in (len(kept), capacity + 2):
            if (numbers := sample(count)) != kept:
                raise wrong(f"sample({count}) must give each of the latest moves once.", given, kept, numbers)
        count = int(random.integers(len(kept) + 1))
        numbers = sample(count)
        if len(numbers) != count or len(set(numbers) & set(kept)) != count:
            raise wrong(f"sample({count}) is wrong.", given, f"{count} different moves out of {kept}", numbers)
    for move in buffer.sample(capacity):
        added = moves[int(move[2])]
        if len(move) != len(added) or not all(map(is_close, added, move)):
            raise wrong("A move must come back as it was added.", given, added, move)
    if capacity == 4:
        counts = Counter(tuple(sample(2)) for _ in range(_DRAWS))
        pairs = list(itertools.combinations(kept, 2))
        if not all(_is_by_chance(counts[pair], 1 / len(pairs)) for pair in pairs):
            what = f"In {_DRAWS} calls of sample(2), each pair of moves must come up about as often as the others."
            raise wrong(what, given, dict.fromkeys(pairs, _DRAWS // len(pairs)), dict(sorted(counts.items())))


def check_value_iteration(settings: Settings, random: np.random.Generator) -> None:
    """Each world is made backward: first the answer, and then the rewards that make it true."""
    for size, gamma, shift in ((2, 0.5, 0), (5, some_share(random), 0), (3, 0.9, -20), (20, 0.99, 20), (9, 0.0, 0)):
        chances = random.multinomial(2, np.ones(size) / size, (size, len(ACTIONS))) / 2  # by position, action, next
        chances[0, 0] = 0  # this move ends the game
        right = some_numbers(random, (size, len(ACTIONS))) + shift
        right[0, 0] = shift - 10  # a poor move, so that good play never ends and needs many sweeps
        rewards = right - gamma * chances @ right.max(axis=1)

        def expected_next(values: Any, chances: np.ndarray = chances) -> np.ndarray:
            if np.shape(values) != chances.shape[:1]:
                raise wrong("`expected_next` takes V, not Q.", {}, f"shape {chances.shape[:1]}", np.shape(values))
            return chances @ np.asarray(values)

        world = SimpleNamespace(rewards=rewards.copy(), expected_next=expected_next)
        yours = settings.agent_class.value_iteration(world, gamma)
        if not is_close(right, yours, tolerance=np.inf):
            raise wrong("Q must have a row of three numbers for each position.", {}, right.shape, repr(yours))
        worst = int(abs(yours - right).max(axis=1).argmax())
        if not is_close(right, yours, tolerance=0.15):  # with gamma = 0.99, the error is 100 times the last change
            given = {"gamma": gamma, "position": worst, "rewards": rewards[worst]}
            given["right sum of P · V"] = chances[worst] @ right.max(axis=1)
            raise wrong(f"Q is wrong in a world of {size} positions.", given, right[worst], np.array(yours)[worst])


def check_features(settings: Settings, random: np.random.Generator) -> None:
    for _ in range(8):
        agent = _agent(settings, learning_rate=(rate := some_share(random) / 10))
        weights, target = some_numbers(random, 8), some_share(random) * 10
        rows = (random.integers(3, size=(3, 8)) / 2).astype(np.float32)
        agent.weights = weights.copy()
        yours = agent.q_values(rows.flatten())
        if not (is_close(rows @ weights, yours) and isinstance(yours, list)):
            raise wrong("Return this list.", {"weights": weights, "rows": rows}, rows @ weights, repr(yours))
        agent.learn(rows[0].copy(), target)
        right = weights + rate * (target - rows[0] @ weights) * rows[0]
        if not is_close(right, agent.weights):
            given = {"weights": weights, "features": rows[0], "target": target, "learning_rate": rate}
            raise wrong("After `learn`, the weights are wrong.", given, right, agent.weights)


def check_reinforce(settings: Settings, random: np.random.Generator) -> None:
    for moves in (3, 1, 6, 12):
        agent = _agent(settings, gamma=(gamma := some_share(random)))
        rewards = some_numbers(random, moves)
        returns = np.array([rewards[move:] @ gamma ** np.arange(moves - move) for move in range(moves)])
        right = (returns - returns.mean()) / (returns.std() + 1e-8)
        if not is_close(right, yours := agent.advantages(rewards.tolist())):
            given = {"rewards": rewards, "gamma": gamma, "right returns": returns}
            raise wrong("The advantages are wrong.", given, right, yours)
        chances = (random.multinomial(32, random.dirichlet([1] * 3)) / 32).tolist()
        agent.q_values = lambda _, row=chances: list(row)
        actions = [agent.choose_action(np.zeros(11), 0.0) for _ in range(_DRAWS)]
        _check_draws(actions, chances, {"probabilities": chances})
