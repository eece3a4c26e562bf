"""What a function's text says about the use of its values."""

from weakref import WeakKeyDictionary

from irviz.ir import Module, Op, Region, Value
from irviz.ir.types import is_buffer

_READERS = {"memref.load", "memref.dim", "memref.rank", "affine.load", "bufferization.clone"}
_last_uses: WeakKeyDictionary[Region, dict[Op, list[Value]]] = WeakKeyDictionary()


def last_uses(region: Region) -> dict[Op, list[Value]]:
    """The results that nothing needs once each op has run. None are known in a region that has branches."""
    if region not in _last_uses:
        last: dict[Value, Op] = {}
        for op in region.blocks[0].ops if len(region.blocks) == 1 else ():
            for inner in op.walk() if op.regions else (op,):
                for operand in inner.operands:
                    if operand in last:
                        last[operand] = op
            last.update(dict.fromkeys(op.results, op))
        dying: dict[Op, list[Value]] = {}
        for value, op in last.items():
            dying.setdefault(op, []).append(value)
        _last_uses[region] = dying
    return _last_uses[region]


def may_write(module: Module, buffer: Value) -> bool:
    """False if it is certain that neither the buffer nor any view of it is written to."""
    for op in module.users.get(buffer, ()):
        if op.name in _READERS or op.name == "func.return":
            continue
        if op.name == "memref.copy":
            written = buffer is op.operands[1]
        elif op.dialect == "linalg" and op.regions:
            written = buffer in op.operands[-len(op.body.ops[-1].operands) :]
        elif op.dialect == "memref" and op.results and is_buffer(op.results[0].type):
            written = may_write(module, op.results[0])
        else:
            written = True
        if written:
            return True
    return False
