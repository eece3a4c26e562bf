"""The torch dialect's tensor type, which MLIR's Python bindings know only as text. For use inside a pattern."""

import re
from collections.abc import Sequence
from typing import Any

from irviz.errors import UsageError


def shape_of(value: Any) -> list[int | None]:
    """The sizes of a `!torch.vtensor` value, with None for `?`."""
    type_ = str(getattr(value, "type", value))
    if not (match := re.fullmatch(r"!torch\.vtensor<\[(.*?)\],.*>", type_)):
        raise UsageError(f"shape_of takes a torch tensor of known rank, such as op.operands[0], but was given {type_}.")
    return [None if size == "?" else int(size) for size in match[1].split(",") if size]


def tensor_type(shape: Sequence[int | None], element: str) -> Any:
    """The type `!torch.vtensor<[3,?],f32>`, from `([3, None], "f32")`."""
    from torch_mlir import ir

    if ir.Context.current is None:
        raise UsageError("tensor_type makes an MLIR type, so it works only inside an @irviz.pattern function.")
    sizes = ",".join("?" if size is None else str(size) for size in shape)
    return ir.Type.parse(f"!torch.vtensor<[{sizes}],{element}>")
