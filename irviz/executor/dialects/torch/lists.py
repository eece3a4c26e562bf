"""Python's own lists, tuples and dicts. Lists and dicts are mutable, as in TorchScript."""

from collections.abc import Sequence
from typing import Any

from irviz.executor.dialects.torch.registry import aten, table
from irviz.executor.primitives.sizes import allocatable, require
from irviz.executor.rules import results_of, rule
from irviz.ir import Op

rule("torch.prim.ListConstruct")(lambda *items: list(items))
rule("torch.prim.TupleConstruct")(lambda *items: items)
rule("torch.prim.DictConstruct", grouped=True)(lambda keys, values: dict(zip(keys, values, strict=True)))
table(
    aten,
    {
        "len.t len.str len.Tensor": lambda items: len(items),
        "list.t keys.str": lambda items: list(items),
        "add.t": lambda first, second: first + second,
        "mul.left_t": lambda items, times: items * allocatable([len(items), max(times, 0)])[1],
        "slice.t": lambda items, start, stop, step: items[start:stop:step],
        "insert.t": lambda items, position, item: items.insert(position, item),
        "sort.int": lambda items, reverse: items.sort(reverse=reverse),
        "all.bool": lambda items: all(items),
        "any.bool": lambda items: any(items),
        "__contains__.int_list __contains__.str_list __contains__.str": lambda items, item: item in items,
        "__getitem__.Dict_str": lambda items, key: items[key],
        "get.default_str": lambda items, key, default: items.get(key, default),
        "_set_item.str": lambda items, key, value: items.update({key: value}),
    },
)


def position_in(items: Sequence[Any], position: int) -> int:
    require(-len(items) <= position < len(items), "a list of {} items has no item {}", len(items), position)
    return position


@rule("torch.aten.__getitem__.t", "torch.prim.TupleIndex")
def get_item(items: Sequence[Any], position: int) -> Any:
    return items[position_in(items, position)]


@aten("_set_item.t")
def set_item(items: list[Any], position: int, item: Any) -> list[Any]:
    items[position_in(items, position)] = item
    return items


@aten("append.t")
def append(items: list[Any], item: Any) -> list[Any]:
    items.append(item)
    return items


@rule("torch.prim.ListUnpack", "torch.prim.TupleUnpack")
def unpack(items: Sequence[Any], *, op: Op) -> Any:
    require(len(items) == len(op.results), "{} items cannot be unpacked into {}", len(items), len(op.results))
    return results_of(op, items)
