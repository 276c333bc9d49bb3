"""The commands that use a trained agent or its scores."""
