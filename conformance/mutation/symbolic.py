"""Runs a stage of static shapes on unknown numbers, with its loops unrolled.

An op that takes only known values is run by the executor. One that `terms` has no formula for is an unknown function
of its operands, of which nothing is assumed but that it is the same in both stages.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import z3

from conformance.mutation.terms import FALSE, Made, Term, Unknown, modelled, sort_of, term_of
from irviz.executor.boundary import element_of
from irviz.executor.interpreter import Interpreter
from irviz.ir import Block, Elements, Module, Op, ShapedType, Value
from irviz.ir.dataflow import block_arguments, used_values
from irviz.ir.structured import is_structured, loop_sizes, output_count
from irviz.ir.traits.shapes import AXIS_IN_SECOND_OPERAND, BROADCAST, CONCATENATIONS, DIMS, ELEMENTWISE, MOVE_DATA
from irviz.ir.traits.structure import ALLOCATES, CASTS, FRONT_ENDS, LOADS, STORES, TERMINATORS
from irviz.ir.types import is_buffer

_MOST_STEPS = 20_000
_REGROUP = ("memref.collapse_shape", "memref.expand_shape")
_PURE_DIALECTS = (*FRONT_ENDS, "affine", "arith", "cf", "math", "tensor", "tm_tensor", "torch_c")
_NOT_A_FUNCTION = re.compile(
    r"rand|rng|bernoulli|dropout|uniform|normal\b|variable|print|call|bitcast|copysign|signbit", re.I
)
"""Random ops, ops with effects, and those that see the sign or payload of a NaN, which z3 does not have."""
_ONE_AXIS = AXIS_IN_SECOND_OPERAND - MOVE_DATA


def cells(shape: Sequence[int], make: Any) -> np.ndarray:
    array = np.empty(shape, object)
    for at in np.ndindex(*shape):
        array[at] = make(at)
    return array


def shape_of(value: Value) -> tuple[int, ...]:
    if isinstance(value.type, ShapedType) and (not value.type.is_static or value.type.layout or value.type.lanes):
        raise Unknown(value.type)
    return getattr(value.type, "shape", ())


def sort_in(value: Value) -> Any:
    """Of its elements. An `i48` is held in more bits than it has."""
    element = element_of(value.type)
    sort = sort_of(element.dtype if element else None)
    if (
        element.text.lstrip("su")[1:].isdigit()
        and not z3.is_fp_sort(sort)
        and not element.text.endswith(f"i{sort.size()}")
    ):
        raise Unknown(element)
    return sort


def _is_unknown(held: Any) -> bool:
    if isinstance(held, list):
        return any(map(_is_unknown, held))
    return isinstance(held, np.ndarray) and held.dtype == object


def _terms(held: Any) -> np.ndarray:
    if _is_unknown(held) and not isinstance(held, list):
        return held
    if not isinstance(held, np.ndarray | np.generic):
        raise Unknown(type(held))
    return cells(held.shape, lambda at: term_of(held[at]))


class Run:
    """A value is what the executor would hold, or else an array of `Term`. A buffer is always the latter."""

    def __init__(self, module: Module, arguments: Sequence[np.ndarray]) -> None:
        self.stops: list[Any] = []
        """Conditions on which the run is undefined, or aborts."""
        self._module, self._interpreter, self._steps = module, Interpreter(module), 0
        self._values, self._points = self._interpreter.values, list[tuple[int, ...]]()
        function = module.symbols[module.entry]
        if len(function.regions[0].blocks) > 1 or any(
            "!torch.tensor" in v.type.text for op in module.ops for v in op.results
        ):
            raise Unknown(function)
        given = [array.copy() for array in arguments]
        with np.errstate(all="ignore"):
            results = self._block(function.body, given)
        buffers = [array for array, value in zip(given, function.body.arguments, strict=True) if is_buffer(value.type)]
        self.outputs = [_terms(each) for each in (*results, *buffers)]

    def _block(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        self._values.update(zip(block.arguments, arguments, strict=True))
        for op in block.ops:
            operands = [self._values[operand] for operand in op.operands]
            if op.name in TERMINATORS:
                return operands
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise Unknown("too long")
            self._values.update(zip(op.results, self._op(op, operands), strict=True))
        raise Unknown(block)

    def _op(self, op: Op, operands: list[Any]) -> Sequence[Any]:
        if is_structured(op):
            return self._linalg(op, operands)
        if op.name in ALLOCATES:
            blank = Term(z3.FreshConst(sort_in(op.results[0])), z3.BoolVal(True))
            return [cells(shape_of(op.results[0]), lambda at: blank)]
        if op.name in LOADS | STORES:
            return self._access(op, operands)
        if op.name in DIMS and _is_unknown(operands[0]) and not _is_unknown(operands[1]):
            return self._known(op, [np.empty(operands[0].shape), operands[1]])
        match op.name:
            case "linalg.index":
                return [np.int64(self._points[-1][op.attributes["dim"]])]
            case "scf.for" | "affine.for":
                return self._loop(op, operands)
            case "scf.if" if not _is_unknown(operands[0]):
                blocks = op.regions[not operands[0]].blocks
                return self._block(blocks[0], ()) if blocks else []
            case "memref.get_global" if self._module.symbols[op.attributes["name"]].attributes.get("constant"):
                frozen = _terms(self._module.symbols[op.attributes["name"]].attributes["initial_value"].array)
                frozen.flags.writeable = False
                return [frozen]
            case "memref.copy" if operands[0].shape == operands[1].shape and operands[1].flags.writeable:
                if not np.shares_memory(*operands):
                    operands[1][...] = operands[0]
                    return []
            case name if name in _REGROUP and operands[0].flags.c_contiguous:
                return [operands[0].reshape(shape_of(op.results[0]))]
        touched = (value for inner in op.walk() for value in (*inner.operands, *inner.results))
        if any(is_buffer(value.type) for value in touched) or not _is_pure(op):
            raise Unknown(op)
        if not any(_is_unknown(self._values[value]) for value in used_values(op)):
            return self._known(op, operands)
        if op.label in MOVE_DATA and not op.regions and (op.label in CONCATENATIONS or not _is_unknown(operands[1:])):
            return [self._moved(op, operands)]
        is_elementwise = op.dialect in ("arith", "math") or (op.label in ELEMENTWISE and op.dialect != "torch")
        return (
            self._elementwise(op, operands) if is_elementwise and len(op.results) == 1 else self._opaque(op, operands)
        )

    def _known(self, op: Op, operands: Sequence[Any]) -> Sequence[Any]:
        results = self._interpreter.results(op, operands)
        if any(self._interpreter.shadows.marks(each) is not None for each in results):
            raise Unknown(op)
        return results

    def _access(self, op: Op, operands: list[Any]) -> Sequence[Any]:
        array, *indices = operands[op.name in STORES :]
        if _is_unknown(indices):
            raise Unknown(op)
        at = _applied(op.attributes["map"], indices) if "map" in op.attributes else tuple(map(int, indices))
        if not all(0 <= index < size for index, size in zip(at, array.shape, strict=True)):
            raise Unknown(op)
        if op.name in LOADS:
            return [array[(*at, ...)].copy() if _is_unknown(array) else array[at]]
        if not array.flags.writeable:
            raise Unknown(op)
        array[at] = _terms(operands[0])[()]
        return []

    def _loop(self, op: Op, operands: list[Any]) -> Sequence[Any]:
        bounds, carried = operands[: len(operands) - len(op.results)], operands[len(operands) - len(op.results) :]
        if _is_unknown(bounds) or op.body.arguments[0].type.text != "index" or op.attributes.get("unsignedCmp"):
            raise Unknown(op)
        if op.name == "affine.for":
            split = op.attributes["operandSegmentSizes"][0]
            start = max(_applied(op.attributes["lowerBoundMap"], bounds[:split]))
            bounds = [start, min(_applied(op.attributes["upperBoundMap"], bounds[split:])), op.attributes["step"]]
        if bounds[2] <= 0 or bounds[1] > _MOST_STEPS:
            raise Unknown(op)
        for counter in range(*map(int, bounds)):
            carried = self._block(op.body, [np.int64(counter), *carried])
        return carried

    def _linalg(self, op: Op, operands: list[Any]) -> Sequence[Any]:
        """A reduction is taken in the order of its loops, in both stages."""
        count, maps = output_count(op), op.attributes["indexing_maps"]
        arrays = [_terms(each) for each in operands]
        arrays[-count:] = [each.copy() if op.results else each for each in arrays[-count:]]
        if not all(each.flags.writeable for each in arrays[-count:]):
            raise Unknown(op)
        for point in np.ndindex(*loop_sizes(op, [each.shape for each in arrays])):
            places = [each.evaluate(point, ()) for each in maps]
            if any(min(at, default=0) < 0 for at in places):
                raise Unknown(op)
            self._points.append(point)
            taken = [array[(*at, ...)].copy() for array, at in zip(arrays, places, strict=True)]
            yielded = self._block(op.body, taken[: len(op.body.arguments)])
            self._points.pop()
            for array, at, result in zip(arrays[-count:], places[-count:], yielded, strict=True):
                array[at] = _terms(result)[()]
        return arrays[-count:] if op.results else []

    def _moved(self, op: Op, operands: list[Any]) -> np.ndarray:
        """The executor moves each bit of the cells' serial numbers, which shows where each cell goes."""
        if (
            op.name in CASTS
            and sort_in(op.operands[0]) == sort_in(op.results[0])
            and operands[0].shape == shape_of(op.results[0])
        ):
            return operands[0]
        unknown = {at: each for at, each in enumerate(operands) if _is_unknown(each)}
        if any(
            isinstance(each, list) or sort_in(op.operands[at]) != sort_in(op.results[0]) for at, each in unknown.items()
        ):
            raise Unknown(op)
        terms, serials = [], {}
        for at, each in unknown.items():
            serials[at] = len(terms) + np.arange(each.size).reshape(each.shape)
            terms += [each[place] for place in np.ndindex(each.shape)]

        def result_of(bits: Any) -> np.ndarray:
            given = {at: np.asarray(bits(each), element_of(op.operands[at].type).dtype) for at, each in serials.items()}
            return np.asarray(self._known(op, [given.get(at, each) for at, each in enumerate(operands)])[0])

        zeros, ones = result_of(np.zeros_like), result_of(np.ones_like)
        planes = (result_of(lambda each, bit=bit: each >> bit & 1) for bit in range(len(terms).bit_length()))
        sources = sum((plane != 0).astype(int) << bit for bit, plane in enumerate(planes)) + np.zeros(zeros.shape, int)
        return cells(
            zeros.shape, lambda at: terms[sources[at]] if zeros[at] == 0 and ones[at] == 1 else term_of(zeros[at])
        )

    def _elementwise(self, op: Op, operands: list[Any]) -> Sequence[Any]:
        arrays, shape = [_terms(each) for each in operands], shape_of(op.results[0])
        is_aligned = op.label in BROADCAST and "broadcast_dimensions" not in op.attributes
        if any(each.shape not in (shape, ()) for each in arrays) and not is_aligned:
            return self._opaque(op, operands)
        if np.broadcast_shapes(*(each.shape for each in arrays)) != shape:
            raise Unknown(op)
        for operand in op.operands:
            sort_in(operand)
        arrays, sort = [np.broadcast_to(each, shape) for each in arrays], sort_in(op.results[0])

        def made(at: tuple[int, ...]) -> Term:
            taken = [each[at] for each in arrays]
            result = modelled(op, taken, sort) or _function(_spelled(op), taken, sort)
            self.stops.append(result.stops)
            return result.term

        return [cells(shape, made)]

    def _opaque(self, op: Op, operands: list[Any]) -> Sequence[Any]:
        if not op.results or set(used_values(op)) - set(op.operands):
            raise Unknown(op)
        if op.label in _ONE_AXIS and type(operands[1]) is int and -(rank := operands[0].ndim) <= operands[1] < 0:
            operands = [operands[0], operands[1] + rank, *operands[2:]]
        name = _spelled(op) + _text(
            [f"?{each.shape}" if _is_unknown(each) and not isinstance(each, list) else each for each in operands]
        )
        taken = [each[at] for each in operands if _is_unknown(each) for at in np.ndindex(each.shape)]

        def made(position: int, at: tuple[int, ...]) -> Term:
            result = _function(f"{name}{position}{at}", taken, sort_in(op.results[position]))
            self.stops.append(result.stops)
            return result.term

        if any(0 in shape_of(each) for each in op.results):
            raise Unknown(op)
        return [
            cells(shape_of(each), lambda at, position=position: made(position, at))
            for position, each in enumerate(op.results)
        ]


def _is_pure(op: Op) -> bool:
    """Whether its results depend on its operands alone."""
    has_state = any(_NOT_A_FUNCTION.search(inner.label) for inner in op.walk())
    return all(inner.dialect in _PURE_DIALECTS for inner in op.walk()) and not has_state


def _function(name: str, taken: Sequence[Term], sort: Any) -> Made:
    parts = [part for term in taken for part in term]
    number, poison, stops = (
        z3.Function(f"{name} {role}", *(part.sort() for part in parts), result)(*parts)
        for role, result in (("number", sort), ("poison", FALSE.sort()), ("stops", FALSE.sort()))
    )
    return Made(Term(number, poison), stops)


def _spelled(op: Op) -> str:
    """All that it is, its regions too, but not what it takes."""
    own = [*op.operands, *(value for inner in op.walk() for value in (*block_arguments(inner), *inner.results))]

    def values(inner: Op) -> list[Any]:
        return [(inner is op or own.index(each), each.type.text) for each in (*inner.operands, *inner.results)]

    return _text([[inner.label, inner.attributes, values(inner)] for inner in op.walk()])


def _text(held: Any) -> str:
    if isinstance(held, Elements):
        return _text(held.array)
    if _is_unknown(held):
        raise Unknown("a list of tensors")
    if isinstance(held, np.ndarray | np.generic):
        return f"{held.dtype}{held.shape}{held.tobytes().hex()}"
    if isinstance(held, dict):
        return _text(sorted(held.items()))
    return f"[{','.join(map(_text, held))}]" if isinstance(held, list | tuple) else repr(held)


def _applied(affine_map: Any, operands: Sequence[Any]) -> tuple[int, ...]:
    numbers = [int(each) for each in operands]
    return affine_map.evaluate(numbers[: affine_map.dim_count], numbers[affine_map.dim_count :])
