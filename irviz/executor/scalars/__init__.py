"""The meaning of scalar ops, written once as Python expressions that run on scalars, on arrays and under numba."""
