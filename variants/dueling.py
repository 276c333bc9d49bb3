"""A dueling network: one head for the state's value, and one for each move's advantage.

In most states the three moves are worth nearly the same, yet a plain network must learn that worth three times.
Here Q(state, action) = V(state) + A(state, action), so every update improves the value V that all three share.
Only the network changes; the learning rule is that of DQN.py.

Source: Wang and others (2016), Dueling network architectures for deep reinforcement learning.
"""

import snakekit as kit
from DQN import DQNAgent
from snakekit import keras

# The shared settings of docs/variants.md. Several variants use them, so that only their ideas differ.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200


class DuelingAgent(DQNAgent):
    """The usual agent, with a network that splits Q into a value and three advantages."""

    def network(self) -> "keras.Model":
        """The layers branch, so this uses Keras' functional style: each layer is called on the one before."""
        state = keras.Input(self.state_shape)
        hidden = state
        for units in self.settings.hidden_layers:
            hidden = keras.layers.Dense(units, activation="relu")(hidden)
            hidden = keras.layers.Dropout(self.settings.dropout)(hidden)

        value = keras.layers.Dense(1, name="value")(hidden)
        advantages = keras.layers.Dense(len(kit.ACTIONS), name="advantages")(hidden)
        # Adding 5 to V and taking 5 from each A would give the same Q. Advantages that average zero settle that.
        q_values = value + advantages - keras.ops.mean(advantages, axis=1, keepdims=True)
        return keras.Model(state, keras.layers.Activation(self.settings.output_activation)(q_values))
