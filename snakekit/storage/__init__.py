"""Bytes on disk: atomic files, checkpoints, agent files, and migrations of earlier formats."""
