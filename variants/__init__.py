"""One idea a file. Run one with `python snakeClass.py --variant NAME`; docs/variants.md compares them."""
