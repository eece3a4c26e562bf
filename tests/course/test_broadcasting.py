import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irviz
from irviz import course
from irviz.course.broadcasting import accepts, before_july_2021, complaint_today, infer, july_2021, parse_shape

SIZES = st.sampled_from([None, 1, 1, 2, 3])


@st.composite
def three_shapes(draw):
    """Mostly of one rank, since TOSA rejects the rest out of hand."""
    rank = draw(st.integers(0, 3))
    alike = st.tuples(*[SIZES] * rank)
    shape = st.sampled_from([alike] * 6 + [st.none(), st.lists(SIZES, max_size=3).map(tuple)]).flatmap(lambda it: it)
    return draw(shape), draw(shape), draw(shape)


@settings(max_examples=400)
@given(three_shapes())
def test_todays_rule_is_the_one_from_before_july_2021_with_equal_ranks(shapes):
    one_rank = len({len(shape) for shape in shapes if shape is not None}) <= 1
    assert (complaint_today(*shapes) is None) == (one_rank and accepts(before_july_2021, *shapes))


@given(st.lists(st.lists(st.integers(1, 3), max_size=3).map(tuple), min_size=2, max_size=2))
@settings(max_examples=200)
def test_static_shapes_are_inferred_as_numpy_does(shapes):
    try:
        expected = np.broadcast_shapes(*shapes)
    except ValueError:
        expected = None
    assert infer(shapes) == expected


@pytest.mark.parametrize(
    ("row", "before", "during"),
    [
        (("?x6x1", "*", "?x6x6"), False, True),
        (("4", "4", "1"), False, False),
        (("?", "?", "4"), True, True),
        (("*", "*", "3x4"), True, True),
        (("3", "4", "*"), False, False),
    ],
)
def test_the_two_past_rules(row, before, during):
    shapes = [parse_shape(text) for text in row]
    assert (accepts(before_july_2021, *shapes), accepts(july_2021, *shapes)) == (before, during)


def test_the_table_follows_its_boxes_and_keeps_rows():
    table = course.broadcast_table(("1", "1", "4"))
    assert "'4' not broadcast compatible" in repr(table)
    table._keep.click()
    table._boxes[1].value = "4"
    *_, kept, live, words = repr(table).splitlines()
    assert (kept.count("rejected"), live.count("accepted")) == (2, 3)
    assert "no complaint" in words
    assert "accepted" in table._repr_mimebundle_()["text/html"]


def test_a_half_typed_shape_is_explained_and_loses_no_row():
    table = course.broadcast_table(("2", "2", "2"), ("1", "1", "4"))
    table._boxes[0].value = "3x<b>"
    table._keep.click()
    assert "is not a shape" in repr(table) and "<b>" not in table._html.value
    table._boxes[0].value = "4"
    assert repr(table).count("accepted") == 6


def test_a_malformed_row_is_refused():
    with pytest.raises(irviz.IrvizError, match="three shapes"):
        course.broadcast_table("3x4")
