"""What an agent's file says about the code that made it, and the checks that other code does the same."""

from pathlib import Path

import numpy as np

from snakekit.agent.base import BaseAgent
from snakekit.agent.state import names_of
from snakekit.display.legend import legend_of
from snakekit.storage import agent_files
from snakekit.storage.agent_state import AgentState, put_numbers
from snakekit.storage.checkpoint import checkpoint_content, read_checkpoint
from snakekit.storage.starting_weights import load_starting_weights
from snakekit.system.console import UserError, command_line
from snakekit.user_code import probes
from snakekit.user_code.source import CODE_FOLDER
from snakekit.user_code.variants import S, WithVariant, shipped_names

_ONLY_FOR_TRAINING = ("memory", "optimizer", "random")
_MOST_OTHER_MOVES = 1  # among the probe positions: another processor may round a near tie the other way


class AgentFile:
    """Writes an agent's file, with what `SavedAgent` needs in order to tell whether some code fits it.

    Make it right after the agent: a rule such as "never crash" shows best while the network knows nothing.
    """

    def __init__(self, agent: BaseAgent, settings: WithVariant) -> None:
        probes.check_three_actions(agent, settings)
        self.state = AgentState(agent)
        self._agent = agent
        self._settings = settings
        self._chose_at_first = not probes.plays_as_its_model(agent, settings)
        states = probes.states_in_positions(agent.get_state, settings)
        is_noisy = states != probes.states_in_positions(agent.get_state, settings)
        self.states = [] if is_noisy else states
        self._game = probes.trial_of_game(settings)

    def has_own_choice(self) -> bool:
        """Whether the agent's move is anything else than the saved model's highest output."""
        return self._chose_at_first or not probes.plays_as_its_model(self._agent, self._settings)

    def content(self) -> bytes:
        """The file for the agent as it is now: its model and, if it has learned more than that, its attributes."""
        chooses = self.has_own_choice()
        about = self._about(chooses)
        model = self._agent.saved_model()
        attributes = b""
        if chooses or model is not vars(self._agent).get("model"):  # as a table's is not
            attributes, _ = checkpoint_content({}, self.state.attributes(but=_ONLY_FOR_TRAINING))
        return agent_files.agent_file_content(model, about, attributes)

    def _about(self, chooses: bool) -> dict[str, object]:
        """The file's snake.json, as docs/agent-files.md describes it."""
        values = {name: value for name, value in self._settings.values().items() if name not in ("display", "speed")}
        senses = names_of(self._agent.get_state(self._settings.new_game(0)))
        moves = probes.moves_in_positions(self._agent, self._settings) if chooses else []
        is_repeatable = moves and self.states and moves == probes.moves_in_positions(self._agent, self._settings)
        return {
            "kind": "dqn",
            "senses": list(senses),
            # An agent's file is handed on, and a path would show its owner's folders.
            "settings": values | {"weights": values["weights"] and Path(values["weights"]).name},
            "main_file": self._settings.main_file(),
            "probes": self.states,
            "game": self._game,
            "chooses": chooses,
            "chose_at_first": self._chose_at_first,
            "moves": moves if is_repeatable else [],
            "legend": legend_of(self._agent),
            "numbers": self.state.changed_numbers(),
        }


class SavedAgent:
    """An agent's file, by any name that leads to it. Another program's file has no `about`."""

    def __init__(self, name: str | Path) -> None:
        self.path = agent_files.find_agent_file(name)
        self.about, self.attributes = agent_files.read_about(self.path)
        self.trained_with = self.about.get("settings", {})
        self.variant = self.trained_with.get("variant")
        self.has_code = (self.path.parent / CODE_FOLDER).is_dir()

    def saved_code(self, plain: type[S]) -> type[S]:
        """The settings class of the copy that lies beside the file. This runs that code."""
        return plain.with_saved_code(self.path.parent, self.variant, self.about.get("main_file", ""))

    def advice(self) -> str:
        """A sentence to add to a refusal, with the flags that bring the agent's own code. Empty if there are none."""
        ways = [command_line("--variant", self.variant)] if self.variant not in (None, *shipped_names()) else []
        ways += ["--saved-code"] if self.has_code else []
        return f" To run the code that it was trained with, add {' or '.join(ways)}." if ways else ""

    def on_trained_board(self, settings: WithVariant) -> WithVariant:
        """These settings, with the board that the agent was trained on, where its probes were taken."""
        sides = self.trained_with.keys() & {"board_width", "board_height"}
        return settings.but(**{name: self.trained_with[name] for name in sides})

    def is_another_game(self, settings: WithVariant) -> bool:
        """Whether the game is seen to go otherwise than in training, on a board of that size."""
        if "game" not in self.about:  # format 2 tells only of the dangers in some positions
            now = probes.states_in_positions(lambda _: [], self.on_trained_board(settings))
            return any(
                then[0] != dangers for then, (dangers, _) in zip(self.about.get("probes", ()), now, strict=False)
            )
        trial = probes.trial_of_game(self.on_trained_board(settings))
        again = probes.trial_of_game(self.on_trained_board(settings))
        return trial != self.about["game"] and trial == again  # unseeded chance proves nothing

    def check_same_state(self, settings: WithVariant) -> None:
        """Refuse a get_state that gives other numbers than the agent was trained on, even under the same names."""
        if not self.about.get("probes"):
            return
        states = probes.states_in_positions(settings.get_state, self.on_trained_board(settings))
        if not states:
            raise UserError(f"{self.path} cannot use this get_state, which fails on positions that it was tested on.")
        senses = self.about["senses"]
        for (dangers, trained), (dangers_now, given) in zip(self.about["probes"], states, strict=True):
            # Another Game may have other walls. Then the same get_state rightly gives another answer.
            if dangers != dangers_now or len(trained) != len(given):
                continue
            differs = ~np.isclose(trained, given, rtol=1e-4, atol=1e-5, equal_nan=True)
            if differs.any():
                name = f" for {senses[differs.argmax()]}" if len(senses) <= probes.MOST_VALUES else ""
                raise UserError(
                    f"The state differs from the one that {self.path} was trained on: "
                    f"get_state now gives another value{name} in the same position. {agent_files.UNDO_THE_EDIT}"
                )

    def teach(self, agent: BaseAgent) -> None:
        """Give a new agent what the saved one has learned."""
        if not self.attributes:
            load_starting_weights(agent.saved_model(), self.path)
            return
        facts, arrays = read_checkpoint(self.path, self.attributes)
        try:
            AgentState(agent).restore(facts["state"], arrays, self.path)
        except UserError:
            raise UserError(f"{self.path} holds other parts than this agent class builds.") from None

    def bring_back(self, agent: BaseAgent, settings: WithVariant) -> None:
        """Make a new agent play as the saved one did, or refuse its class."""
        as_trained = self.on_trained_board(settings)
        # Without a list of moves to compare, only a variant can be the code that it lacks.
        is_unproven = self.about.get("chooses") and "moves" not in self.about and not settings.main_file()
        lacks_code = (self.about.get("chose_at_first") or is_unproven) and probes.plays_as_its_model(agent, as_trained)
        if not lacks_code:
            self.teach(agent)
            put_numbers(agent, self.about.get("numbers", {}))
            moves = zip(self.about.get("moves", ()), probes.moves_in_positions(agent, as_trained), strict=False)
            lacks_code = sum(then != now for then, now in moves) > _MOST_OTHER_MOVES
        if lacks_code:
            raise UserError(f"{self.path} chooses its moves with code of its own, which this agent class lacks.")
