"""Loading TensorFlow, running the update quickly, and the replay buffer."""
