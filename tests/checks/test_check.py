"""Most learners here are tables, since a check of one takes a second."""

import json
import re
import shutil
from pathlib import Path

import pytest
from apart import apart, findings_about
from solutions import edited
from support import PROJECT, edited_copy, python

import snakeClass
from snakekit.user_code.loading import run_file
from snakelab import cli
from snakelab.checks.findings import in_order
from snakelab.checks.learner import check_learner

pytestmark = pytest.mark.slow

TABLE = """
import collections, random
import numpy as np
from DQN import DQNAgent

HIDDEN_LAYERS = (1,)

class Table(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.table = collections.defaultdict(lambda: np.zeros(3))
        self.moves = collections.deque(maxlen=5000)

    def q_values(self, state):
        return self.table[tuple(state)].tolist()

    def train_short_memory(self, state, action, reward, next_state, done):
        row, following = self.table[tuple(state)], self.table[tuple(next_state)]
        target = reward + self.gamma * (1 - done) * following.max()
        row[action] += 0.1 * (target - row[action])

    def remember(self, *move):
        self.moves.append(move)

    def replay_new(self):
        for move in random.sample(self.moves, min(4, len(self.moves))):
            self.train_short_memory(*move)

def closer(game):
    return 0.1 if np.dot(np.subtract(game.food.position, game.player.body[0]), game.player.heading) >= 0 else -0.1
"""
NETWORK = """
import numpy as np
from DQN import DQNAgent, keras, tf

OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
BATCH_SIZE = 32

class Network(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.target = self.network()

    def replay_new(self):
        self.target.set_weights(self.model.get_weights())
        super().replay_new()

    def update(self, state, action, reward, next_state, done):
        target = reward + self.gamma * (1 - done) * self.target.predict_on_batch(next_state).max(axis=1)
        wanted = self.model.predict_on_batch(state)
        wanted[np.arange(len(action)), action] = target
        return self.model.train_on_batch(state, wanted)
"""
TAPE = """
from DQN import DQNAgent, tf

OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
BATCH_SIZE = 32

class Tape(DQNAgent):
    def update(self, *moves):
        self.step(*moves, tf.constant(self.gamma))

    @tf.function(reduce_retracing=True)
    def step(self, state, action, reward, next_state, done, gamma):
        with tf.GradientTape() as tape:
            target = tf.stop_gradient(reward + gamma * (1 - done) * tf.reduce_max(self.model(next_state), axis=1))
            loss = tf.reduce_mean((target - tf.gather(self.model(state), action, batch_dims=1)) ** 2)
        self.model.optimizer.apply(tape.gradient(loss, self.model.weights), self.model.weights)
"""


SCHEDULE = """
    steps = 0

    def choose_action(self, state, epsilon):
        self.steps += 1
        return super().choose_action(state, {})
"""


def method(text):
    return {"    def remember": f"    def {text}\n\n    def remember"}


def checked(code, moves=None):
    Path("mine.py").write_text(code)
    return apart(findings_about, "mine.py", moves)


def checked_here(code):
    """For a Keras network, or with a patch in force."""
    Path("mine.py").write_text(code)
    return findings_about("mine.py")


def kinds(findings, status="fault"):
    return [finding.kind for finding in findings if finding.status == status]


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("no-learning", {"row[action] +=": "new ="}),
        ("no-lookahead", {"following.max()": "0"}),
        ("not-max", {"following.max()": "following.argmax()"}),
        ("not-max", {"following.max()": "following.mean()"}),
        ("not-max", {"following.max()": "following[action]"}),
        ("done", {"(1 - done) * ": ""}),
        ("done", {"(1 - done)": "done"}),
        ("discount", {"self.gamma * ": ""}),
        ("discount", {"reward + self.gamma * ": "self.gamma * reward + "}),
        ("wrong-output", {"row[action] += 0.1 * (target - row[action])": "row += 0.1 * (target - row)"}),
        ("wrong-output", {"        row, following": "        action = np.argmax(action)\n        row, following"}),
        ("transition", {"self.table[tuple(next_state)]": "self.table[tuple(state)]"}),
        ("transition", {"append(move)": "append((move[3], *move[1:3], move[0], move[4]))"}),
        ("transition", method("get_state(self, g, a=np.zeros(11)): a[:] = DQNAgent.get_state(g); return a")),
        ("transition", {"append(move)": "append((*move[:2], self.moves[-1][2] if self.moves else 0, *move[3:]))"}),
        ("exploration", method("choose_action(self, state, e): return super().choose_action(state, 1 - e)")),
        ("exploration", method("choose_action(self, state, epsilon): return super().choose_action(state, 0)")),
        ("exploration", method("choose_action(self, state, epsilon): return super().choose_action(state, 1)")),
        ("exploration", method("choose_action(self, state, epsilon): return np.argmin(self.q_values(state))")),
        ("replay", {"self.moves.append(move)": "self.moves.append(move); self.moves.clear()"}),
        ("replay", {"min(4, len(self.moves))": "4 * (len(self.moves) > 5000)"}),
        ("replay", {"random.sample(self.moves, min(4, len(self.moves)))": "list(self.moves)[-4:]"}),
        ("reward", method("set_reward(self, game): return super().set_reward(game) or 10")),
        ("reward", method("set_reward(self, game): return abs(super().set_reward(game))")),
        ("state", method("get_state(self, game): return np.zeros(11)")),
        ("state", method("get_state(self, game): return DQNAgent.get_state(game)[:7]")),
        ("state", method("get_state(self, game): return DQNAgent.get_state(game)[3:]")),
        ("discount", {"reward + self": "reward - self"}),
        ("unexplained", {"target - row[action]": "target"}),
        ("sign", {"(target - row[action])": "(-target - row[action])"}),
        ("sign", {"(target - row[action])": "(row[action] - target)"}),
        ("done", {"append(move)": "append((*move[:4], getattr(self, 'was', False))); self.was = move[4]"}),
        ("replay", {"sample(self.moves,": "sample(list(self.moves)[:1000],"}),
        ("state", {"lambda: np.zeros(3)": "lambda row=np.zeros(3): row"}),
        ("exploration", {"    def remember": SCHEDULE.format("max(0.01, 2 - self.steps)") + "    def remember"}),
        ("exploration", {"    def remember": SCHEDULE.format("1 - 0.999 ** self.steps") + "    def remember"}),
        ("exploration", method("choose_action(self, s, e): return random.randrange(2) if random.random() < 0.6 "
                               "* 0.999 ** len(self.moves) else np.argmax(self.q_values(s))")),
        ("exploration", {"    def remember": SCHEDULE.format("self.__dict__.get('e', 1)") + "    def remember",
                         "        for move in": "        self.e = 0.005\n        for move in"}),
        ("reward", method("set_reward(self, game): return super().set_reward(game) or -closer(game)")),
        ("state", method("get_state(self, g): return [*DQNAgent.get_state(g)[:9], g.food.position[1] < "
                         "g.player.body[0][0]]")),
        ("discount", {"following.max()": "0", "min(4, len(self.moves))": "0",
                      "reward + self.gamma": "reward + self.gamma * getattr(self, 'past', 0) + self.gamma",
                      "        row[action] +=": "        self.past = (1 - done) * target\n        row[action] +="}),
        ("target-copy", {"following.max()": "0",
                         "append(move)": "append(move); len(self.moves) % 300 or self.table.clear()"}),
        ("target-copy", {"        for move in": "        len(self.moves) % 5 or self.table.clear()\n"
                                                "        for move in"}),
    ],
)  # fmt: skip
def test_a_fault_in_a_table_is_named_with_its_line(kind, changes):
    first = next(finding for finding in checked(edited(TABLE, changes)) if finding.status == "fault")
    assert first.kind == kind
    assert re.search(r"See `\w+`, mine.py line \d+", first.message)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"following.max()": "(0.8 * following.max() + 0.2 * following.mean())"},
        {"following.max()": "following[self.choose_action(next_state, 0.05)]"},
        {"target = reward": "target = np.sign(reward)"},
        {"target = reward": "target = reward / 100 - 0.001"},
        {"self.gamma": "0.99"},
        {"np.zeros(3)": "np.full(3, 30.0)", "    def remember": SCHEDULE.format(0) + "    def remember"},
        {"    def remember": SCHEDULE.format("0.995 ** self.steps") + "    def remember"},
        {"self.moves = ": "self.target = self.memory_buffer = self.table\n        self.moves = "},
        {"min(4, len(self.moves))": "4 * (len(self.moves) > 3000)"},
        {"min(4, len(self.moves))": "0", "random.sample(self.moves, 0)": "()"},
        {"self.moves.append(move)": "self.moves.append(move); move[4] and self.moves.clear()",
         "random.sample(self.moves, min(4, len(self.moves)))": "[self.moves.pop() for _ in list(self.moves)]"},
        method("set_reward(self, game): return super().set_reward(game) or -1"),
        method("set_reward(self, game): return super().set_reward(game) or closer(game)"),
        method("get_state(self, game): return [*DQNAgent.get_state(game), game.score > 5]"),
    ],
)  # fmt: skip
def test_a_sound_table_passes(changes):
    findings = checked(edited(TABLE, changes))
    assert kinds(findings) == kinds(findings, "not checked") == []


@pytest.mark.parametrize(
    ("code", "faults"),
    [
        (TAPE, []),
        (edited(TAPE, {"tf.stop_gradient": ""}), ["gradient"]),
        (edited(NETWORK, {"self.target = self.network()": "self.target = self.model"}), ["target-copy"]),
        (NETWORK + "    def network(self): return keras.Sequential([keras.layers.Dense(3, 'relu')])", ["output-range"]),
    ],
    ids=["tape", "gradient through the target", "no copy", "relu"],
)  # fmt: skip
def test_networks(code, faults):
    assert kinds(checked_here(code)) == faults


@pytest.mark.parametrize(
    ("value", "faults"),
    [("max(axis=1)", []), ("mean(axis=1)", ["not-max"]), ("max()", ["batch"]), ("T[following[0].argmax()]", ["batch"])],
)
def test_the_moves_of_a_batch_must_be_kept_apart(value, faults):
    in_batches = f"""
    def update(self, state, action, reward, next_state, done):
        following = np.array([self.q_values(each) for each in next_state])
        targets = reward + self.gamma * (1 - done) * following.{value}
        for key, move, target in zip(map(tuple, state), action, targets):
            self.table[key][move] += 0.1 * (target - self.table[key][move])

BATCH_SIZE = 32
"""
    assert kinds(checked(TABLE.partition("    def train_short_memory")[0] + in_batches)) == faults


@pytest.mark.parametrize(
    ("variant", "notes"),
    [(None, ["output-range"]), ("q_lambda", ["replay"]), ("rules_2018", ["state", "output-range"])],
)
def test_deliberate_departures_get_a_note(variant, notes):
    findings = in_order(check_learner(variant))
    assert (kinds(findings), kinds(findings, "not checked"), kinds(findings, "note")) == ([], [], notes)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("transition", "            state = next_state\n", ""),
        ("transition", "agent.remember(state, action,", "agent.remember(state, 0,"),
        ("done", "game.done)\n            state =", "game.ending)\n            state ="),
        ("replay", "agent.replay_new()", "agent.replay_new"),
        ("exploration", "choose_action(state, epsilon)", "choose_action(state, 1 - epsilon)"),
        ("exploration", "games_finished=number - 1", "games_finished=0"),
    ],
)  # fmt: skip
def test_a_fault_in_the_loop_is_named(kind, old, new, monkeypatch):
    Path("script.py").write_text(edited((PROJECT / "snakeClass.py").read_text("utf-8"), {old: new}), "utf-8")
    monkeypatch.setattr(snakeClass, "train", run_file(Path("script.py").resolve()).train)
    (found,) = [finding for finding in checked_here(TABLE) if finding.status == "fault"]
    assert (found.kind, "`train`, script.py line" in found.message) == (kind, True)


def test_states_that_share_a_row_of_the_table_are_named():
    code = re.sub(r"tuple\((\w+)\)", r"(int(\1[:7] @ [1, 2, 4, 0, 1, 8, 16]), *\1[7:])", TABLE)
    (found,) = [finding for finding in checked(code) if finding.status == "fault"]
    assert (found.kind, "share their Q-values" in found.message) == ("state", True)


def test_starving_that_is_punished_as_a_death_gets_a_note():
    game = "from snakeClass import Game\nclass Harsh(Game):\n    time_outs = ()\n"
    assert kinds(checked(TABLE + game)) == ["done"]
    findings = checked(TABLE + game + "    crashes = ('wall', 'self', 'starved')")
    assert (kinds(findings), kinds(findings, "note")) == ([], ["done"])


def test_a_crash_that_the_game_does_not_call_one_is_named():
    assert kinds(checked(TABLE + "from snakeClass import Game\nclass Kind(Game):\n    crashes = ()\n")) == ["reward"]


def test_the_command_on_the_scripts_loads_no_tensorflow_for_a_table(tmp_path):
    copy = edited_copy(tmp_path / "copy", VARIANT='"mine.py"')
    shutil.copytree(PROJECT / "variants", copy / "variants")
    (copy / "tensorflow.py").write_text("raise SystemExit")
    Path("mine.py").write_text(edited(TABLE, {"(1 - done) * ": "", "row, following": "print(1); row, following"}))
    (copy / "DQN.py").write_text((copy / "DQN.py").read_text("utf-8") + "print('loaded')\n", "utf-8")
    result = python("-m", "snakelab", "check", "--json", path=copy, env={"PYTHONUNBUFFERED": "1"})
    assert (result.returncode, [fault["kind"] for fault in json.loads(result.stdout)["faults"]]) == (1, ["done"])


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({}, 0, "No fault was found"),
        ({"following.max()": "following.mxa()"}, 2, "in `train_short_memory`, mine.py line 19"),
        (
            {"self.moves.append(move)": "while True: pass"},
            2,
            "stopped after 2 seconds of processor time in `remember`, mine.py line 23",
        ),
        ({"replay_new(self)": "replay_new(self, size)"}, 2, "replay_new"),
    ],
)
def test_exit_codes_and_progress(changes, code, words, capsys, monkeypatch):
    monkeypatch.setattr("snakelab.commands.check.SECONDS_FOR_ONE_STEP", 2 if "stopped" in words else 60)
    Path("mine.py").write_text(edited(TABLE, changes))
    assert cli.main(["check", "mine.py"]) == code
    out, err = capsys.readouterr()
    assert words in " ".join(out.split())
    assert "Watching a few real games" in err


def test_a_schedule_is_judged_against_the_run_that_its_file_makes(monkeypatch):
    slow = edited(TABLE, {"    def remember": SCHEDULE.format("1 - self.steps / 20_000") + "    def remember"})
    (found,) = [finding for finding in checked(slow + "GAMES = 20") if finding.status == "fault"]
    assert found.kind == "exploration"
    assert re.search(r"20 games ends after about [\d,]+ moves.* for about 1\d,\d+ moves", found.message)
    assert kinds(checked(slow + "GAMES = 2000")) == []
    late = edited(slow, {"        row, following": "        if len(self.moves) < 300: return\n        row, following"})
    assert "before its schedule" in " ".join(finding.message for finding in checked(late + "GAMES = 20"))


def test_a_warm_up_is_judged_against_that_run_too():
    late = edited(
        TABLE, {"        row, following": "        if len(self.moves) < 3000: return\n        row, following"}
    )
    (found,) = [finding for finding in checked(late + "GAMES = 10") if finding.status == "fault"]
    assert found.kind == "no-learning"
    assert re.search(r"10 games ends after about [\d,]+ moves.* only after about 3,\d+ moves", found.message)
    never_eats = late + "GAMES = 1000\nEPSILON_START = 0"  # so it learns in only a few states
    assert {finding.status for finding in checked(never_eats)} <= {"tick", "note"}


def test_a_target_that_is_renewed_later_than_the_check_waits_is_not_checked_until_asked():
    renewal = "append(move); self.steps += 1; self.steps % 2000 or self.frozen.update(self.table)"
    changes = {
        "self.table[tuple(next_state)]": "self.frozen.get(tuple(next_state), np.zeros(3))",
        "append(move)": renewal,
    }
    changes["        self.moves = "] = "        self.steps, self.frozen = 0, {}\n        self.moves = "
    code = edited(TABLE, changes).replace("% 2000", "% 5000") + "GAMES = 5000"
    findings = checked(code, moves=3100)
    assert (kinds(findings), "--moves" in " ".join(finding.message for finding in findings)) == ([], True)
    assert kinds(checked(code, moves=9000), "not checked") == []


@pytest.mark.parametrize(("variant", "left_out"), [("features", "features"), ("reinforce", "policy")])
def test_the_other_kinds_of_learner_pass(variant, left_out):
    findings = in_order(check_learner(variant))
    assert kinds(findings) == kinds(findings, "error") == []
    assert left_out in kinds(findings, "note") + kinds(findings, "not checked")
    assert "learning rule" not in kinds(findings, "not checked")


def test_a_policy_gradient_learner_is_told_that_the_rest_is_not_for_it():
    code = """
import numpy as np
from DQN import DQNAgent

HIDDEN_LAYERS = (8,)

class Policy(DQNAgent):
    def choose_action(self, state, epsilon):
        chances = np.array(self.q_values(state))
        return int(self.random.choice(3, p=chances / chances.sum()))
"""
    findings = checked_here(code)
    assert (kinds(findings), kinds(findings, "not checked")) == ([], ["policy"])
    assert {"transition", "state", "reward"} <= set(kinds(findings, "tick"))


@pytest.mark.parametrize(("value", "faults"), [("max(self.q_values(next_state))", 0), ("0", 1)])
def test_a_learner_with_a_few_features_is_tested_on_what_it_can_hold(value, faults):
    code = f"""
import numpy as np
from DQN import DQNAgent

class Few(DQNAgent):
    weights = np.zeros(4)

    def features(self, state):
        return np.array([[1, action == 1, state[3 + action], state[7 + action]] for action in range(3)], float)

    def q_values(self, state):
        return (self.features(state) @ self.weights).tolist()

    def train_short_memory(self, state, action, reward, next_state, done):
        error = reward + self.gamma * (1 - done) * {value} - self.q_values(state)[action]
        self.weights = self.weights + 0.02 * error * self.features(state)[action]

    def replay_new(self): ...
"""
    findings = checked(code)
    assert (len(kinds(findings)), "features" in kinds(findings, "note")) == (faults, not faults)


LINEAR = """
import numpy as np
from DQN import DQNAgent

def features(states):
    return np.hstack([states, np.ones((len(states), 1))])

class Linear(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.weights = np.zeros((features(np.zeros((1, self.inputs))).size, 3))

    def q_values(self, state):
        return (features([state]) @ self.weights)[0].tolist()

    def train_short_memory(self, *move):
        if len(self.memory) >= 32:
            state, action, reward, next_state, done = self.memory.draw(32, self.random)
            target = reward + self.gamma * (1 - done) * (features(next_state) @ self.weights).max(axis=1)
            errors = (target[:, None] - features(state) @ self.weights) * np.eye(3)[action]
            self.weights += 0.001 * features(state).T @ errors

    def replay_new(self): ...
"""
FEW_INPUTS = """
    def get_state(self, game):
        way = np.subtract(game.food.position, game.player.body[0])
        nearer = [way @ game.player.heading_after(action) > 0 for action in range(3)]
        return np.array([bool(game.danger(action)) for action in range(3)] + nearer, np.float32)
"""


def test_a_linear_learner_with_few_inputs_gets_no_fault():
    findings = checked(LINEAR + FEW_INPUTS)
    assert (kinds(findings), "no-learning" in kinds(findings, "tick")) == ([], True)


def test_a_table_in_which_the_states_of_our_test_share_rows_gets_no_fault():
    code = re.sub(r"tuple\((\w+)\)", r"(*\1[:3], max(\1[7:9]), max(\1[9:]))", TABLE)  # the same in a mirror
    findings = checked(code)
    assert (kinds(findings), "few weights" in str(findings)) == ([], True)


def test_a_danger_that_only_adds_features_is_no_shared_row():
    live = "        state, action, reward, next_state, done = (np.array([field]) for field in move)\n        if True:\n"
    code = re.sub(r"        if len.*\n.*\n", live, LINEAR.replace("0.001", "0.05"))
    findings = checked(code)
    assert (kinds(findings), "not-max" in kinds(findings, "tick")) == ([], True)


def test_a_faulty_table_that_explores_by_its_values_is_no_policy():
    noisy = method("choose_action(self, s, e): return np.argmax(self.q_values(s) + self.random.normal(size=3))")
    changes = noisy | {"np.zeros(3)": "np.zeros(3, int)", "min(4, len(self.moves))": "0"}
    assert kinds(checked(edited(TABLE, changes))) == ["unexplained"]


@pytest.mark.parametrize(
    "choice",
    [
        "np.argmax(np.where(tries < 40, 1, self.q_values(state)))",
        "tries.argmin() if tries.min() < 1 else np.argmax(self.q_values(state))",
    ],
)
def test_exploring_by_counts_of_visits_is_sound(choice):
    counting = f"""
    def choose_action(self, state, epsilon):
        tries = self.table[tuple(state), "tries"]
        return int({choice})

    def remember(self, state, action, *rest):
        self.table[tuple(state), "tries"][action] += 1

    def replay_new(self): ...
"""
    assert kinds(checked(TABLE.partition("    def remember")[0] + counting)) == []


def test_a_sarsa_that_finishes_its_returns_after_the_game_has_no_buffer_to_blame():
    code = """
import numpy as np
from DQN import DQNAgent

class Steps(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.rows, self.waiting, self.last = (self.random.random((2048, 3)) / 100).tolist(), [], None

    def q_values(self, state):
        return self.rows[int(state @ 2 ** np.arange(11))]

    def back_up(self, value):
        for _, _, reward in reversed(self.waiting):
            value = reward + self.gamma * value
        state, action, _ = self.waiting.pop(0)
        self.q_values(state)[action] += 0.1 * (value - self.q_values(state)[action])

    def train_short_memory(self, *move): ...

    def remember(self, state, action, reward, next_state, done):
        self.waiting += [self.last] if self.last else []
        if len(self.waiting) == 3:
            self.back_up(self.q_values(state)[action])
        self.last, self.next_state = (state, action, reward), next_state
        if done:
            self.waiting.append(self.last)
            self.next_state = self.last = None
            self.replay_new()

    def replay_new(self):
        while self.waiting:
            self.back_up(max(self.q_values(self.next_state)) if self.last else 0)
        self.last = None
"""
    findings = checked(code)
    assert (kinds(findings), "replay" in kinds(findings, "note")) == ([], True)


def test_a_ridge_regression_that_holds_its_values_small_gets_no_fault():
    fit = """
    def train_short_memory(self, *move): ...

    def replay_new(self):
        state, action, reward, next_state, done = self.memory.draw(300, self.random)
        target = reward + self.gamma * (1 - done) * (features(next_state) @ self.weights).max(axis=1)
        for move in range(3):
            rows = features(state)[action == move]
            self.weights[:, move] = np.linalg.solve(rows.T @ rows + 10 * np.eye(12), rows.T @ target[action == move])
"""
    assert kinds(checked(LINEAR.partition("    def train_short_memory")[0] + fit)) == []


def test_an_exception_that_only_our_test_causes_is_no_error():
    findings = checked(edited(TABLE, {"        row, following": "        assert reward != -5\n        row, following"}))
    assert (kinds(findings), kinds(findings, "error"), kinds(findings, "not checked")) == ([], [], ["learning rule"])


def test_a_discount_in_a_constant_of_its_own_gets_a_note():
    findings = checked(edited(TABLE, {"self.gamma": "DISCOUNT"}) + "DISCOUNT = 0.5")
    assert (kinds(findings), kinds(findings, "note")) == ([], ["discount"])


@pytest.mark.parametrize(("clearing", "faults"), [("self.traces.clear()", []), ("pass", ["done"])])
def test_traces_must_be_cleared_after_a_game(clearing, faults):
    learning = f"""
    traces = {{}}

    def train_short_memory(self, state, action, reward, next_state, done):
        row = self.table[tuple(state)]
        if row[action] < row.max():
            self.traces.clear()
        error = reward + self.gamma * (1 - done) * self.table[tuple(next_state)].max() - row[action]
        self.traces[tuple(state), action] = 1
        for (key, move), trace in self.traces.items():
            self.table[key][move] += 0.1 * error * trace
            self.traces[key, move] *= self.gamma * 0.8

    def replay_new(self):
        {clearing}
"""
    assert kinds(checked(TABLE.partition("    def train_short_memory")[0] + learning)) == faults
