"""The torch and torch_c dialects, by what each op means in PyTorch. Importing a family registers its rules."""

from irviz.executor.dialects.torch import activations, control, elementwise, lists, scalars, values

__all__ = ["activations", "control", "elementwise", "lists", "scalars", "values"]
