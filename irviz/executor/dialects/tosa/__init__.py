"""TOSA, by its specification at https://www.mlplatform.org/tosa/tosa_spec.html.

Its integers are signless, and an op reads them as signed unless it says otherwise. A failed ERROR_IF of the
specification is `Aborted`, and a failed REQUIRE is `UndefinedBehaviour`, except that sums wrap, as in MLIR's dialect.
"""

from irviz.executor.dialects.tosa import control, elementwise, layout, network, quantisation, reductions, shapes

__all__ = ["control", "elementwise", "layout", "network", "quantisation", "reductions", "shapes"]
