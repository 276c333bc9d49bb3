"""snakeClass.py with a stopwatch on its parts. Its last line of output has the times, as JSON."""

import json
import sys
import time
from collections import defaultdict
from typing import Any

import snakeClass
from DQN import DQNAgent
from snakekit.display import screen

# For each part and each call of it: when it began and when it ended.
spans: dict[str, list[tuple[float, float]]] = defaultdict(list)


def time_calls(owner: Any, name: str) -> None:
    function = getattr(owner, name)

    def timed(*arguments: Any) -> Any:
        start = time.time()
        result = function(*arguments)
        spans[name].append((start, time.time()))
        return result

    setattr(owner, name, timed)


if __name__ == "__main__":
    time_calls(snakeClass, "new_agent")
    time_calls(DQNAgent, "replay_new")
    if "--display" in sys.argv:
        if not screen.has_screen():
            sys.exit(0)
        from snakekit.display.window import Window

        del Window.show_picture  # nobody is there to close it
    sys.argv[0] = "snakeClass.py"  # which tells the run that the process is its own
    exit_code = snakeClass.main()
    print(json.dumps(spans))
    sys.exit(exit_code)
