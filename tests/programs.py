"""The lessons' programs, for tests."""

from importlib.resources import files


def program(name):
    return files("irviz.course").joinpath("programs", f"{name}.mlir").read_text()
