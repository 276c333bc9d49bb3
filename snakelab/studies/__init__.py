"""Experiments over many seeds: `python -m snakelab study` and `python -m snakelab tune`."""
