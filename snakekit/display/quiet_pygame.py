"""pygame, imported without its greeting and its warnings."""

import os
import warnings

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL turns SIGTERM into a window event
os.environ.setdefault("XDG_RUNTIME_DIR", os.devnull)  # or Wayland complains while SDL looks for a screen

with warnings.catch_warnings(action="ignore"):  # pygame warns of its own use of pkg_resources
    import pygame

__all__ = ["pygame"]
