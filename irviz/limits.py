"""The sizes past which irviz refuses. Assign to one of these names to raise it for the running process."""

SOURCE_BYTES = 512 * 2**20
NESTING_DEPTH = 100
ELEMENTS = 2**28
"""In one tensor or buffer."""
COMPILED_LOOP_STEPS = 2**34
"""In one linalg op or loop nest."""
INTERPRETED_STEPS = 200_000
"""Ops that the interpreter runs inside loops and calls, in one stage."""
COMPILER_MEMORY_BYTES = 4 * 2**30
