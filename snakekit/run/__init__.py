"""The folder of a training, and the flow that starts, stops and resumes it."""
