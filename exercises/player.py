"""The final project: make the snake score as much as you can, in any way that you like.

Task: improve `act`. It may be a rule, a search, or a network that you have trained. See docs/project.md.
    python -m snakelab watch course/player.py
    python -m snakelab evaluate course/player.py greedy

Mean scores to beat, on 20x20: about 41 (`greedy`), 65 (`best-11-bits`), 120 (`features`), 399 (`champion`).
In marking, it plays 100 games, or fewer if they are long. `evaluate` says if it is too slow for that.

To hand in an agent that snakeClass.py has trained, copy its run folder beside this file, and end this file with:
    from snakelab.agents import load_agent
    act = load_agent("my-run", saved_code=True).act
"""

from snakeClass import Game


def act(game: Game) -> int:
    """Return 0 to go straight, 1 to turn right, or 2 to turn left. This first rule only avoids crashes.

    game.danger(action)              "wall" or "self" if that move is fatal, else None
    game.player.next_head(action)    the cell (x, y) that it leads to
    game.player.body                 the snake's cells, head first
    game.food.position, game.is_free(cell), game.width, game.height
    """
    for action in (0, 1, 2):
        if not game.danger(action):
            return action
    return 0
