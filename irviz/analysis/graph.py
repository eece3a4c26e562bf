"""Which ops use which ops' results."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from irviz.ir import Block, Module, Op, ShapedType, Value

if TYPE_CHECKING:
    import networkx

_WRITTEN_OPERAND = {"memref.store": 1, "affine.store": 1, "memref.copy": 1}


def blocks_of(op: Op) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def block_arguments(op: Op) -> list[Value]:
    return [argument for block in blocks_of(op) for argument in block.arguments]


def ancestors(module: Module, op: Op) -> Iterator[Op]:
    """The ops that enclose it, innermost first."""
    while op in module.parents:
        op = module.parents[op]
        yield op


def used_values(op: Op) -> list[Value]:
    """Its operands, and whatever its regions take from outside."""
    inside = list(op.walk())
    defined = {value for inner in inside for value in (*inner.results, *block_arguments(inner))}
    return [value for value in dict.fromkeys(v for inner in inside for v in inner.operands) if value not in defined]


def written_buffers(op: Op) -> set[Value]:
    """The buffers that it, or an op inside it, stores to."""
    written: set[Value] = set()
    for inner in op.walk():
        if inner.name in _WRITTEN_OPERAND:
            written.update(inner.operands[_WRITTEN_OPERAND[inner.name] :][:1])
        elif inner.dialect in ("linalg", "tm_tensor") and inner.regions:
            outputs = inner.attributes.get("operandSegmentSizes", (1,))[-1]
            written.update(inner.operands[len(inner.operands) - outputs :])
    return {value for value in written if isinstance(value.type, ShapedType) and value.type.kind == "memref"}


def op_graph(module: Module) -> "networkx.DiGraph":
    """A node for each op, keyed by its id. The op that owns a block gives that block's arguments."""
    import networkx

    graph: networkx.DiGraph = networkx.DiGraph()
    givers = {argument: op for op in module.ops for argument in block_arguments(op)} | module.producers
    for op in module.ops[1:]:
        parent = module.parents[op]
        graph.add_node(
            op.id,
            name=op.label,
            results=[result.name for result in op.results],
            types=[result.type.text for result in op.results],
            line=op.line,
            parent=None if parent is module.root else parent.id,
        )
    for op in module.ops[1:]:
        for value in dict.fromkeys(op.operands):
            edge = (givers[value].id, op.id)
            if not graph.has_edge(*edge):
                graph.add_edge(*edge, values=[], types=[])
            graph.edges[edge]["values"].append(value.name)
            graph.edges[edge]["types"].append(value.type.text)
    return graph
