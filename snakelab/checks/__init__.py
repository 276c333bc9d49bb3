"""`python -m snakelab check`: what is wrong with a learner, judged only by what its code does."""
