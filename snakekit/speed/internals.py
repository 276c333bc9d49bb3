"""Every private name of Keras, TensorFlow and NumPy that we use. Any release may move one, so each may be missing."""

import contextlib
import functools
import random
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import keras
    import tensorflow as tf

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
# Keras keeps these behind properties, and they decide what a model computes.
HIDDEN_SWITCHES = ("_trainable", "_regularizer", "_constraint", "_learning_rate", "_functional")
GRADIENT_LABEL = "_gradient_op_type"  # on some nodes of a graph; it is another in each trace, and only Python reads it
# The beginnings of the names of attributes that Keras adds to a layer after making it.
_SET_LATER = ("_self_", "_compile_", "_compiled_trainable_state", "_eval_epoch_iterator", "_initial_step")
_SEEDS_MODULE = "keras.src.random.seed_generator"


def can_be_followed(model: "keras.Model") -> bool:
    """Whether this Keras has what the quick calls need. If not, its own calls run."""
    has_methods = hasattr(model, "_flatten_layers") and hasattr(model, "_flatten_metrics_in_order")
    has_switches = all({"_trainable", "_regularizer", "_constraint"} <= vars(weight).keys() for weight in model.weights)
    return has_methods and has_switches and "_trainable" in vars(model)


def layers_in(layer: "keras.Layer") -> list["keras.Layer"]:
    """The layer or model itself, and all the layers that it holds at any depth."""
    if hasattr(layer, "_flatten_layers"):
        return layer._flatten_layers()
    return [layer, *getattr(layer, "layers", ())]


def metrics_in_order(model: "keras.Model", names: Sequence[str]) -> list[str]:
    """The names of a step's results, in the order in which `train_on_batch` lists them."""
    if len(names) <= 1:
        return list(names)
    return model._flatten_metrics_in_order({name: name for name in names})


def is_bookkeeping(name: str) -> bool:
    """Whether Keras itself puts this private attribute on a layer of the user's."""
    return name.startswith(_SET_LATER) or name in _names_on_a_bare_model()


@functools.cache
def _names_on_a_bare_model() -> set[str]:
    bare = sys.modules["keras"].Model(name="bare")
    return {name for name in vars(bare) if name.startswith("_")}


def variables_trained_by(optimizer: "keras.Optimizer") -> list["keras.Variable"]:
    """Those that it was built for, in the order of its own state. There are none before it is built."""
    return getattr(optimizer, "_trainable_variables", [])


def seed_source() -> random.Random:
    """What Keras draws the seed of each new layer from."""
    return getattr(sys.modules.get(_SEEDS_MODULE), "python_random", random)  # type: ignore[arg-type]


def set_seed_source(source: random.Random) -> None:
    """Have Keras draw its seeds from this, and not from Python's `random`, which the user's code may use too."""
    module = sys.modules.get(_SEEDS_MODULE)
    if hasattr(module, "python_random"):
        vars(module)["python_random"] = source


def direct_call(
    traced: "tf.types.experimental.ConcreteFunction", variables: list["tf.Tensor"]
) -> Callable[[Sequence[np.ndarray]], list["tf.Tensor"]] | None:
    """A way to run a traced function on these variables without tf.function's checks, which cost more than it does.

    None if this TensorFlow has no such way.
    """
    try:
        from tensorflow.python.eager.context import context
        from tensorflow.python.framework.ops import EagerTensor
        from tensorflow.python.pywrap_tfe import TFE_Py_Execute

        handle = context()._handle
    except (ImportError, AttributeError):
        return None

    def call(arrays: Sequence[np.ndarray]) -> list["tf.Tensor"]:
        tensors = [EagerTensor(array, CPU) for array in arrays]
        return TFE_Py_Execute(handle, CPU, traced.name, tensors + variables, None, len(traced.outputs))

    return call


def keep_random_numbers() -> None:
    """Call this at the end of a trace, so that XLA draws each dropout mask once and keeps it.

    Otherwise it works the mask out again for each weight, which triples a step's time. The numbers stay the same.
    """
    with contextlib.suppress(ImportError, AttributeError):
        from tensorflow.compiler.tf2xla.ops.gen_xla_ops import xla_optimization_barrier
        from tensorflow.python.framework.ops import get_default_graph
        from tensorflow.python.ops.control_flow_util import GraphOrParentsInXlaContext

        graph = get_default_graph()
        if not GraphOrParentsInXlaContext(graph):
            return
        for operation in graph.get_operations():
            if operation.type == "StatelessRandomUniformV2":
                (numbers,) = operation.outputs
                users = numbers.consumers()  # before the barrier becomes one of them
                (kept,) = xla_optimization_barrier([numbers])
                for user in users:
                    are_the_numbers = [given is numbers for given in user.inputs]
                    user._update_input(are_the_numbers.index(True), kept)


def processor_features() -> dict[str, bool] | None:
    """Which instructions this processor has, such as AVX2. With others, the same training may round differently."""
    return getattr(sys.modules.get("numpy._core._multiarray_umath"), "__cpu_features__", None)
