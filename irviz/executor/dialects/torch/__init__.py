"""The torch and torch_c dialects, by what each op means in PyTorch. Importing a family registers its rules."""

from importlib import import_module
from pkgutil import iter_modules

for family in iter_modules(__path__):
    import_module(f"{__name__}.{family.name}")
