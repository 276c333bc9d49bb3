"""Keeping a model's compiled graphs true to it: they are made again when it changes, and given up if it never rests."""

from collections.abc import Callable, Hashable

from snakekit.speed.attributes import Snapshot
from snakekit.speed.backend import keras, tf
from snakekit.speed.graph import Graph
from snakekit.system.console import say

# Compiling takes as long as about 100 eager updates. So a change adds that much unrest, and an update takes 1 away.
_UNREST_OF_A_CHANGE = 100
_TOO_MUCH_UNREST = 250  # above this, the model runs eagerly
_MOST_UNREST = 400  # so a model that comes to rest is soon compiled again


class ModelGraphs:
    """The graphs of one Keras model. They are dropped when it changes in more than its weights."""

    def __init__(self, model: "keras.Model") -> None:
        self.unrest = 0  # counted, and not timed, so that a run can be repeated and resumed exactly
        self._model = model
        self._graphs: dict[Hashable, Graph | None] = {}
        self._snapshot: Snapshot | None = None
        self._has_explained = False

    def get(self, key: Hashable, trace: Callable[[], Graph | None]) -> Graph | None:
        """The graph under this key, which `trace` makes if there is none yet. None where the model must run eagerly."""
        self.follow_model()
        if self.unrest > _TOO_MUCH_UNREST or self._model.run_eagerly or tf.config.functions_run_eagerly():
            return None
        if key not in self._graphs:
            is_on_cpu = all("CPU:0" in variable.value.device for variable in self._model.variables)
            graph = trace() if is_on_cpu else None
            if self._note_any_change(is_by_tracing=True):  # such as a counter, which a graph would never raise again
                return None
            self._graphs[key] = graph
        return self._graphs[key]

    def count_updates(self, updates: int) -> None:
        """Each update repays a little of the time spent on compiling, and so lowers the unrest."""
        self.unrest = max(0, self.unrest - updates)

    def follow_model(self) -> int:
        """Drop the graphs if the model has changed since the last look, and return the unrest."""
        if not self._snapshot:
            self._renew()
        elif not self._snapshot.is_current():
            self._note_any_change(is_by_tracing=False)
        return self.unrest

    def _note_any_change(self, is_by_tracing: bool) -> bool:
        """Whether the model has changed. If so, the graphs are dropped, and the unrest rises.

        What tracing has changed is undone, since the real call is still to come.
        """
        assert self._snapshot
        later = Snapshot(self._model)
        attribute = self._snapshot.difference(later)
        if not attribute:
            self._snapshot = later
            return False
        if is_by_tracing:
            self._snapshot.undo_changes()
        self._renew()
        self.unrest = min(self.unrest + _UNREST_OF_A_CHANGE, _MOST_UNREST)
        if self.unrest > _TOO_MUCH_UNREST and not self._has_explained:
            self._has_explained = True
            say(
                f"{attribute} keeps changing, so the model runs eagerly in Keras, which is much slower. "
                "Keep such a value in a keras.Variable, and change it with `assign`."
            )
        return True

    def _renew(self) -> None:
        """Drop our graphs, and Keras' own functions too, which serve the calls that ours do not cover."""
        self._model.make_predict_function(force=True)
        self._model.make_train_function(force=True)
        self._snapshot = Snapshot(self._model)
        self._graphs.clear()
