"""What is known of a failure, and what is said of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from irviz.analysis.provenance import source_ops
from irviz.analysis.wording import listed
from irviz.compiler.protocol import Failed
from irviz.ir import Module, Op


@dataclass(frozen=True)
class Explanation:
    cause: str
    """Its first sentence stands alone."""
    advice: str
    module: Module
    """The IR in which the cause is best seen."""
    ops: tuple[Op, ...] = ()
    table: tuple[str, ...] = ()
    """Lines that show the cause when set in columns."""
    maps_caption: str = ""
    """If the first op's indexing maps show the cause: the part of `cause` that their picture says too."""

    def __str__(self) -> str:
        return f"{self.cause}\n\nWhat to try: {self.advice}"


@dataclass(frozen=True)
class Case:
    report: Failed
    modules: Sequence[Module]
    """Of each stage, from the input on."""
    stage_names: Sequence[str]
    retyped: bool = False
    """Whether the user changed the arguments' shapes or dtypes."""
    pattern_for: str | None = None
    """If the failing pass is the user's own pattern, the name of the op that it rewrites."""

    @property
    def source(self) -> Module:
        return self.modules[0]

    @property
    def module(self) -> Module:
        return self.modules[-1]

    @property
    def has_routes(self) -> bool:
        return not {"torch", "onnx"}.isdisjoint(self.source.dialects)

    @cached_property
    def ops(self) -> tuple[Op, ...]:
        """Those that the compiler points at."""
        return tuple(self.module.ops[op_id] for op_id in self.report.op_ids)

    def sources_of(self, *ops: Op) -> tuple[Op, ...]:
        """The input's ops from which these ops of the last stage descend."""
        found = dict.fromkeys(source for op in ops for source in source_ops(self.modules, op))
        return tuple(source for source in found if not is_helper(source)) or tuple(found)

    def origin_of(self, *ops: Op) -> str:
        """A sentence that leads back to the input, if these ops are not simply the input's own."""
        sources = self.sources_of(*ops)
        if not sources or {source.label for source in sources} == {op.label for op in ops}:
            return ""
        return f"That comes from {named(*sources)} in the input."


def is_helper(op: Op) -> bool:
    """Constants, lists and casts: they serve another op, and fail only because it does."""
    return op.name.startswith(
        ("torch.constant.", "torch.prim.ListConstruct", "torch.vtensor.literal", "torch_c.", "builtin.", "func.")
    ) or op.name in ("torch.tensor_static_info_cast", "torch.derefine", "arith.constant", "tensor.cast")


def named(*ops: Op, most: int = 4) -> str:
    return listed([*(f"`{op!r}`" for op in ops[:most]), *([f"{len(ops) - most} more"] if len(ops) > most else [])])


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
