"""Step through a real MLIR lowering, run every stage, and see what each pass did."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from irviz.errors import IrvizError

if TYPE_CHECKING:
    from irviz.compiler.patterns import pattern
    from irviz.sources.jax import from_jax
    from irviz.sources.pytorch import from_torch
    from irviz.trace.failure import Failure
    from irviz.trace.lowering import lower
    from irviz.trace.routes import compare_routes
    from irviz.trace.stage import Stage
    from irviz.trace.trace import Trace
    from irviz.trace.verdict import Verdict
    from irviz.views.tensors import show
    from irviz.widgets.explorer import explore

__version__ = "0.1.0"

__all__ = [
    "Failure",
    "IrvizError",
    "Stage",
    "Trace",
    "Verdict",
    "compare_routes",
    "explore",
    "from_jax",
    "from_torch",
    "lower",
    "pattern",
    "show",
]

# Imported on first use, so that `import irviz`, `irviz --help` and the compiler's worker start at once.
_HOMES = {
    "Failure": "irviz.trace.failure",
    "Stage": "irviz.trace.stage",
    "Trace": "irviz.trace.trace",
    "Verdict": "irviz.trace.verdict",
    "compare_routes": "irviz.trace.routes",
    "explore": "irviz.widgets.explorer",
    "from_jax": "irviz.sources.jax",
    "from_torch": "irviz.sources.pytorch",
    "lower": "irviz.trace.lowering",
    "pattern": "irviz.compiler.patterns",
    "show": "irviz.views.tensors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irviz' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """Register the `%%mlir` cell magic: `%load_ext irviz`."""
    import_module("irviz.magics").register(shell)
