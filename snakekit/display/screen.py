"""Whether there is a screen for a window."""


def has_screen() -> bool:
    """Start pygame's display, and no more: `pygame.init()` would start the sound system too."""
    from snakekit.display.paint import pygame

    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("offscreen", "dummy")
