"""Atomic files, checkpoints and agent files."""
