"""The window around the board: its header, panel, keys and pace; and the look of figures."""
