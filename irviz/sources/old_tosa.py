"""TOSA from before version 1.0, which turned several attributes into operands and one operand into an attribute."""

import re
from collections.abc import Iterator
from itertools import count

from irviz.sources.lexing import VALUE, rewrite

_SHAPES = {"reshape": ("new_shape",), "tile": ("multiples",), "slice": ("start", "size")}
# For each op: how many operands it had, and which of them give the dtypes of its two zero points.
_ZERO_POINTS = {
    "conv2d": (3, (0, 1)),
    "conv3d": (3, (0, 1)),
    "depthwise_conv2d": (3, (0, 1)),
    "matmul": (2, (0, 1)),
    "avg_pool2d": (1, (0, 0)),
    "negate": (1, (0, 0)),
}
_OP = (
    rf'(?P<result>{VALUE}) = "?tosa\.(?P<name>{"|".join([*_SHAPES, *_ZERO_POINTS, "mul", "clamp", "transpose"])})'
    r'(?:"\(| )(?P<operands>%[^(){}<:\n]*)\)?\s*(?:<?\{(?P<attributes>[^{}]*)\}>?)?\s*:\s*\((?P<types>[^()]*)\)'
)
_ATTRIBUTE = re.compile(r"([\w.]+)\s*=\s*((?:[^,<\[]|<[^<>]*>|\[[^\]]*\])+)")


def modernise_tosa(text: str) -> str:
    """The constants that an op now needs go before it, on its line."""
    numbers = count()
    return rewrite(_OP, lambda op: _rewritten(op, text, numbers), text)


def _rewritten(op: re.Match[str], text: str, numbers: Iterator[int]) -> str:
    name = op["name"]
    operands, types = ([part.strip() for part in op[group].split(",")] for group in ("operands", "types"))
    attributes = {key: value.strip() for key, value in _ATTRIBUTE.findall(op["attributes"] or "")}
    dtypes = [re.sub(r"^tensor<(?:[\d?*]+x)*|>$", "", type_) for type_ in types]
    constants: list[tuple[str, str, str]] = []
    if len(operands) != len(types) or "quantization_info" in attributes:
        return op[0]
    if name in _SHAPES and attributes.keys() >= set(_SHAPES[name]):
        for sizes in (_integers(attributes.pop(key)) for key in _SHAPES[name]):
            values = f"dense<{sizes or ''}> : tensor<{len(sizes)}xindex>"
            constants.append(("const_shape", values, f"!tosa.shape<{len(sizes)}>"))
    elif name == "mul" and "shift" in attributes:
        constants.append(_scalar(attributes.pop("shift").partition(":")[0].strip(), "i8"))
    elif name in _ZERO_POINTS and len(operands) == _ZERO_POINTS[name][0]:
        constants += [_scalar("0.0" if "f" in dtypes[at] else "0", dtypes[at]) for at in _ZERO_POINTS[name][1]]
        if "2d" in name or "3d" in name:
            attributes.setdefault("acc_type", "f32" if "f" in dtypes[0] else "i32")
    elif name == "clamp" and attributes.keys() >= {"min_fp", "max_fp", "min_int", "max_int"}:
        for end in ("min", "max"):
            as_float, as_integer = (attributes.pop(f"{end}_{kind}").partition(":")[0] for kind in ("fp", "int"))
            attributes[f"{end}_val"] = f"{as_float if 'f' in dtypes[0] else as_integer}: {dtypes[0]}"
    elif name == "transpose" and len(operands) == 2 and (order := _definition(operands[1], text[: op.start()])):
        attributes["perms"] = f"array<i32: {order}>"
        del operands[1], types[1]
    else:
        return op[0]
    prologue = ""
    for kind, values, type_ in constants:
        operands.append(f"%{name}.operand{next(numbers)}")
        types.append(type_)
        prologue += f'{operands[-1]} = "tosa.{kind}"() {{values = {values}}} : () -> {type_} '
    listed = ", ".join(f"{key} = {value}" for key, value in attributes.items())
    return f'{prologue}{op["result"]} = "tosa.{name}"({", ".join(operands)}) {{{listed}}} : ({", ".join(types)})'


def _integers(attribute: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?<![\w-])-?\d+", attribute)]


def _scalar(value: str, dtype: str) -> tuple[str, str, str]:
    return "const", f"dense<{value}> : tensor<1x{dtype}>", f"tensor<1x{dtype}>"


def _definition(value: str, before: str) -> str | None:
    """The integers of the nearest constant of this name."""
    found = re.findall(rf"{re.escape(value)} = [^\n%]*const[^\n%]*dense<\[([\d, ]+)\]>", before)
    return found[-1] if found else None
