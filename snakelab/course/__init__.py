"""The course: checking its exercises, and grading them."""
