"""Turns what people bring into MLIR."""
