"""What DQNAgent inherits: values that stay changeable after compiling, and the @compiled mark."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from snakekit.game_view import GameView
from snakekit.learning.backend import keras, tf
from snakekit.learning.learner import Learner
from snakekit.source import remember_methods


def compiled(method: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a method of an agent that takes and gives tensors, so that it runs as machine code.

    It is watched as `update` is, and traced again when something that it reads has changed.
    """

    @functools.wraps(method)
    def call(agent: Any, *arguments: Any, **named: Any) -> Any:
        if not tf.executing_eagerly():  # it becomes part of its caller's trace
            return method(agent, *arguments, **named)
        if named:
            bound = inspect.signature(method).bind(agent, *arguments, **named)
            bound.apply_defaults()
            if bound.kwargs:
                return method(agent, *arguments, **named)
            arguments = bound.args[1:]
        return agent.learner.call(method, arguments)

    vars(call)["is_compiled"] = True
    return call


class BaseAgent:
    model: Any
    optimizer: Any
    learner: Learner
    random: np.random.Generator
    get_state: Callable[..., Any]
    choose_action: Callable[..., int]

    def __init_subclass__(cls) -> None:
        remember_methods(cls)

    @property
    def settings(self) -> Any:
        """They are frozen. To change one between games: `agent.settings = agent.settings.but(gamma=0.5)`."""
        return self._settings

    @settings.setter
    def settings(self, new: Any) -> None:
        old, self._settings = vars(self).get("_settings", new), new
        for name in ("learning_rate", "gamma"):
            if getattr(old, name) != getattr(new, name):
                setattr(self, name, getattr(new, name))

    @property
    def gamma(self) -> Any:
        """The discount. Compiled code reads it from a variable, so it can be set at any time."""
        return self._gamma if tf.executing_eagerly() else self._gamma_variable

    @gamma.setter
    def gamma(self, value: float) -> None:
        self._gamma = float(value)
        if "_gamma_variable" not in vars(self):
            self._gamma_variable = keras.Variable(self._gamma, trainable=False)
        self._gamma_variable.assign(self._gamma)

    @property
    def learning_rate(self) -> Any:
        """That of the optimiser. It can be set at any time."""
        if not hasattr(self, "optimizer"):
            return self.__dict__.get("_first_rate") or self.settings.learning_rate
        rate = self.optimizer.learning_rate
        return float(str(np.float32(rate.numpy()))) if tf.executing_eagerly() else rate  # 0.001, not 0.00100000005

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        if hasattr(self, "optimizer"):
            self.optimizer.learning_rate = value
        else:
            self._first_rate = value

    @functools.cached_property
    def variables(self) -> list[Any]:
        """Those of the model, then those of the optimiser, then gamma."""
        return [*self.model.variables, *self.optimizer.variables, self._gamma_variable]

    def act(self, game: GameView) -> int:
        """The move to make without exploring. Asking leaves the random numbers of the training as they were."""
        if "_random_in_play" not in vars(self):
            self._random_in_play = np.random.default_rng(0)
        in_training, self.random = self.random, self._random_in_play
        try:
            return int(self.choose_action(self.get_state(game), 0.0))
        finally:
            self.random = in_training

    def saved_model(self) -> Any:
        """The Keras model in the agent's file. Override it with one whose highest output is this agent's move."""
        return self.model
