import numpy as np
import pytest

from irviz.errors import Aborted
from tests.executor.dialects.snippets import program, run

SHAPES = "%p = shape.shape_of %a : $a -> tensor<?xindex>\n %q = shape.shape_of %b : $b -> tensor<?xindex>\n"
BOTH = "%p, %q : tensor<?xindex>, tensor<?xindex>"


def evaluate(body, lhs=(2, 1), rhs=(3,)):
    return run(program("?x?xT, ?xT -> ?xindex", SHAPES + body), np.ones(lhs), np.ones(rhs))[0].tolist()


def as_result(size):
    return f"%v = shape.from_extents {size} : index\n %r = shape.to_extent_tensor %v : !shape.shape -> $r"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%r = shape.broadcast {BOTH} -> $r", [2, 3]),
        (f"%r = shape.concat {BOTH} -> $r", [2, 1, 3]),
        ("%c = shape.const_shape [4, 5] : !shape.shape\n %r = shape.to_extent_tensor %c : !shape.shape -> $r", [4, 5]),
        ("%n = shape.num_elements %p : $r -> index\n" + as_result("%n"), [2]),
        (
            "%n = shape.rank %p : $r -> index\n %m = shape.num_elements %q : $r -> index\n"
            "%k = shape.mul %n, %m : index, index -> index\n" + as_result("%k"),
            [6],
        ),
        ('%n = shape.rank %q : $r -> index\n %h, %r = "shape.split_at"(%p, %n) : ($r, index) -> ($r, $r)', [1]),
        (
            """%one = shape.rank %q : $r -> index
            %n = shape.reduce(%p, %one) : $r -> index { ^bb0(%i: index, %extent: index, %total: index):
              %sum = shape.add %total, %extent : index, index -> index
              shape.yield %sum : index }\n"""
            + as_result("%n"),
            [4],
        ),
    ],
)
def test_shape_arithmetic(body, expected):
    assert evaluate(body) == expected


def test_a_constraint_guards_its_region():
    body = f"%w = shape.cstr_broadcastable {BOTH}\n %r = shape.assuming %w -> ($r) {{ shape.assuming_yield %q : $r }}"
    assert evaluate(body) == [3]
    with pytest.raises(Aborted, match="2x2 and 3 do not broadcast"):
        evaluate(body, lhs=(2, 2))
    with pytest.raises(Aborted, match=r"\[2, 1\] and \[3\] must be equal"):
        evaluate(body.replace("cstr_broadcastable", "cstr_eq"))
