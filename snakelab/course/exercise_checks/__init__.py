"""What each exercise asks. A check tries many cases, and raises WrongAnswerError at the first wrong answer.

Only those in networks.py load TensorFlow.
"""
