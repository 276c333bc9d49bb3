"""A second agent, which learns to fill the board. docs/champion.md explains it; all of it is private."""
