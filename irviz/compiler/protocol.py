"""What the user's process and the worker say to each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from irviz.ir import Module, Shape

FailureKind = Literal["verifier", "legalize", "leftover", "crash", "timeout"]


@dataclass(frozen=True)
class Pass:
    """One pass, as a pipeline would spell it."""

    name: str
    """The bare name: `convert-torch-to-linalg`."""
    text: str
    """With its options and nesting: `func.func(convert-torch-to-linalg{allow-non-finites=true})`."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class PatternPass(Pass):
    """A rewrite pattern written in Python."""

    op_name: str
    pickled_function: bytes = field(repr=False)


@dataclass(frozen=True)
class Job:
    """A program and how to lower it."""

    program: str | bytes = field(repr=False)
    """MLIR text or bytecode."""
    entry: str | None = None
    via: str | None = None
    to: str = "loops"
    passes: tuple[str | Pass, ...] | None = None
    """In place of `via` and `to`. Empty to read the program and run nothing."""
    shapes: Mapping[str | int, Shape] = field(default_factory=dict)
    dtypes: Mapping[str | int, str] = field(default_factory=dict)
    skip: frozenset[int] = frozenset()
    """Positions, in the plan, of passes to switch off."""
    timeout: float = 10.0
    whole_text_of: int | None = None
    """Stop at this stage and send its text with every constant, in place of any snapshot."""


@dataclass(frozen=True)
class Call:
    """Other work that needs MLIR, such as an importer."""

    function: Callable[[], Any]


@dataclass(frozen=True)
class Diagnostic:
    severity: str
    message: str
    notes: tuple[str, ...] = ()
    op_ids: tuple[int, ...] = ()
    """The ops that it points at, in the last stage."""
    position: tuple[int, int] | None = None
    """Line and column in the text that was being parsed."""


@dataclass(frozen=True)
class Planned:
    entry: str
    passes: tuple[Pass, ...]


@dataclass(frozen=True)
class Started:
    position: int
    """In the plan."""


@dataclass(frozen=True)
class Returned:
    """The pass is over, so its clock stops."""


@dataclass(frozen=True)
class Snapshot:
    module: Module | None
    """None when the pass changed nothing."""
    valid: bool = True


@dataclass(frozen=True)
class Reprinted(Snapshot):
    """The last stage again, printed better. Only its text and names differ."""


@dataclass(frozen=True)
class Failed:
    kind: FailureKind
    pass_name: str
    message: str
    op_ids: tuple[int, ...] = ()
    """The ops at fault, in the last stage."""
    diagnostics: tuple[Diagnostic, ...] = ()


@dataclass(frozen=True)
class Printed:
    """What a learner's pattern wrote to standard output."""

    text: str


@dataclass(frozen=True)
class Done:
    error: Exception | None = None
    value: Any = None
