"""The kinds of exercise. Each is graded by running the answer."""
