"""Plumbing for snakeClass.py and DQN.py. All of it is private, and it imports neither script."""
