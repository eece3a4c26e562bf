from hypothesis import given
from hypothesis import strategies as st

import irviz
from irviz.views.highlight import LONGEST_LINE, mlir_tokens
from irviz.views.text import code_picture, text_picture
from tests.views.explored_programs import chain


@given(st.text(st.characters(exclude_characters="\n"), max_size=80))
def test_highlighting_keeps_every_character(line):
    assert "".join(text for _, text in mlir_tokens(line)) == line


def test_one_of_several_results_is_a_single_value():
    assert ("tok-value", "%0#2") in mlir_tokens("return %0#2 : f32")


def test_a_very_long_line_says_what_it_leaves_out():
    assert code_picture("x" * (LONGEST_LINE + 5), "mlir").text.endswith("x … 5 more characters")


def test_a_long_module_is_shown_around_the_marked_op():
    module = irviz.lower(chain(40), passes=[]).stages[0]._module
    marked = next(op for op in module.ops if repr(op) == "%v20 = linalg.generic")
    lines = text_picture(module, [marked.id], most_lines=12).text.splitlines()
    assert len(lines) == 14
    assert "lines above" in lines[0] and "more lines" in lines[-1]
    assert [line.split()[1] for line in lines if line.startswith("✗")] == ["%v20"]
