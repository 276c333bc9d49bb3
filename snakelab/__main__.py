import sys

from snakekit.speed.backend import claim_process
from snakelab.cli import main

if __name__ == "__main__":
    claim_process()
    sys.exit(main())
