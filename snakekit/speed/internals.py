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
_SET_LATER = ("_self_", "_compile_", "_compiled_trainable_state", "_eval_epoch_iterator", "_initial_step")
_SEEDS_MODULE = "keras.src.random.seed_generator"


def can_be_followed(model: "keras.Model") -> bool:
    """Whether this Keras has what the quick calls need. If not, its own calls run."""
    has_methods = hasattr(model, "_flatten_layers") and hasattr(model, "_flatten_metrics_in_order")
    has_switches = all({"_trainable", "_regularizer", "_constraint"} <= vars(weight).keys() for weight in model.weights)
    return has_methods and has_switches and "_trainable" in vars(model)


def layers_in(layer: "keras.Layer") -> list["keras.Layer"]:
    return layer._flatten_layers() if hasattr(layer, "_flatten_layers") else [layer, *getattr(layer, "layers", ())]


def metrics_in_order(model: "keras.Model", names: Sequence[str]) -> list[str]:
    return model._flatten_metrics_in_order({name: name for name in names}) if len(names) > 1 else list(names)


def is_bookkeeping(name: str) -> bool:
    """Whether Keras itself puts this private attribute on a layer of the user's."""
    return name.startswith(_SET_LATER) or name in _names_on_a_bare_model()


@functools.cache
def _names_on_a_bare_model() -> set[str]:
    return {name for name in vars(sys.modules["keras"].Model(name="bare")) if name[0] == "_"}


def variables_trained_by(optimizer: "keras.Optimizer") -> list["keras.Variable"]:
    return getattr(optimizer, "_trainable_variables", [])


def seed_source() -> random.Random:
    """What Keras draws the seed of each new layer from."""
    return getattr(sys.modules.get(_SEEDS_MODULE), "python_random", random)  # type: ignore[arg-type]


def set_seed_source(source: random.Random) -> None:
    if hasattr(drawer := sys.modules.get(_SEEDS_MODULE), "python_random"):
        vars(drawer)["python_random"] = source


def direct_call(traced: "tf.types.experimental.ConcreteFunction", variables: list["tf.Tensor"]) -> Callable | None:
    """A way to run a traced function on these variables without tf.function's checks, which cost more than it does."""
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
    """At the end of a trace. Or XLA works out a dropout mask again for each weight, which triples a step's time."""
    with contextlib.suppress(ImportError, AttributeError):
        from tensorflow.compiler.tf2xla.ops.gen_xla_ops import xla_optimization_barrier
        from tensorflow.python.framework.ops import get_default_graph
        from tensorflow.python.ops.control_flow_util import GraphOrParentsInXlaContext

        graph = get_default_graph()
        for operation in graph.get_operations() if GraphOrParentsInXlaContext(graph) else ():
            if operation.type == "StatelessRandomUniformV2":
                (numbers,) = operation.outputs
                users = numbers.consumers()
                (kept,) = xla_optimization_barrier([numbers])
                for user in users:
                    user._update_input([given is numbers for given in user.inputs].index(True), kept)


def processor_features() -> object:
    return getattr(sys.modules.get("numpy._core._multiarray_umath"), "__cpu_features__", None)
