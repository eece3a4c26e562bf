"""The suites whose figures are in the docs."""
