"""The window, the drawing routine and plots."""
