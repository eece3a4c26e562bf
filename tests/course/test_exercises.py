import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irviz
from irviz import course
from irviz.course.catalogue import exercises

NONSENSE = [
    7,
    10**400,
    "nonsense",
    "<script>alert(1)</script>",
    "linalg.yield",
    "(d0) -> (d0",
    [],
    (),
    {"a": 1},
    [[1], [2, 3], []],
    ("a", "b"),
    ([[1], [2, 3]], [1]),
    (np.zeros((2, 0)), 1j),
    ["() -> ()"] * 3,
    np.arange(6.5, 12).reshape(1, 2, 3),
    print,
]


@pytest.mark.parametrize("name", exercises())
def test_nonsense_gets_feedback_and_stays_text(name):
    for answer in NONSENSE:
        feedback = course.check(name, answer)
        assert feedback.status == "wrong", answer
        assert feedback.message and "<script>alert" not in feedback._repr_html_()


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("transpose", ["(i, j) -> (i, j)", "(i, j) -> (j, i)"]),
        ("matmul", ["(k, m, n) -> (m, k)", "(k, m, n) -> (k, n)", "affine_map<(d0, d1, d2) -> (d1, d2)>"]),
        ("repair the map", " (n,c,w)->(c,) "),
        ("broadcast at run time", "%j = arith.remui %i, %length_b : index"),
        ("floor division", "%q = arith.divui %a_in, %b_in : i8  // not signed...\nlinalg.yield %q : i8"),
        ("four floats", np.array([1, 1, 0, 1])),
        ("four slopes", " (D2)"),
        ("infer a shape", "? x 5 x 4"),
        ("count the loops", "4"),
        ("break the scaling", np.full((2, 2), 255, np.uint8)),
        ("break the scaling", (128, 200)),
        ("true plus true", [[True], [True]]),
        ("order the passes", "tosa-experimental-input-shape{args=arg0:2x3,arg1:4x9},tosa-infer-shapes,tosa-to-scf"),
    ],
)
def test_any_right_answer_passes(name, answer):
    feedback = course.check(name, answer)
    assert feedback.status == "right", feedback


def test_each_known_misconception_is_wrong_and_is_recognised():
    for name, exercise in exercises().items():
        for answer, words in getattr(exercise, "misconceptions", {}).items():
            feedback = exercise.check(answer)
            assert feedback.status == "wrong" and words in feedback.message, (name, answer, feedback.message)


INDEX = st.sampled_from(["i", "j", "k", "0", "i + k", "j floordiv 2", "i * j", "-k"])


@settings(max_examples=60)
@given(st.lists(st.lists(INDEX, min_size=1, max_size=3), min_size=3, max_size=3))
def test_whatever_maps_are_written_are_graded_and_drawn(indices):
    feedback = course.check("matmul", [f"(i, j, k) -> ({', '.join(each)})" for each in indices])
    loops = dict(zip([*indices[2], indices[0][-1]], "mnr", strict=False))
    is_product = [[loops.get(index) for index in each] for each in indices] == [["m", "r"], ["r", "n"], ["m", "n"]]
    assert (feedback.status == "right") == (is_product and set(loops) == set("ijk"))
    assert feedback._repr_html_()


def test_a_wrong_map_is_drawn_at_the_wrong_element():
    feedback = course.check("repair the map", "(d0, d1, d2) -> (0)")
    assert re.search(r'data-point="\[?0, ?1, ?0\]?"', feedback._repr_html_())


@pytest.mark.parametrize("find", [course.check, course.program])
def test_an_unknown_name_suggests_the_nearest(find):
    with pytest.raises(irviz.IrvizError, match="Nearest: matmul"):
        find("matmull")


def test_the_type_helpers_explain_their_misuse():
    assert course.shape_of("!torch.vtensor<[3,?],f32>") == [3, None]
    with pytest.raises(irviz.IrvizError, match="known rank"):
        course.shape_of("!torch.vtensor<*,f32>")
    with pytest.raises(irviz.IrvizError, match="only inside"):
        course.tensor_type([3], "f32")


def test_the_instructors_examples_work():
    page = (Path(__file__).parents[2] / "docs" / "instructors.md").read_text(encoding="utf-8")
    section = page.partition("## Write an exercise")[2].partition("\n## ")[0]
    code = "\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL))
    claims = re.findall(r"^(\w+\.check\(.*\))  # (\w+)", code, re.MULTILINE)
    namespace = {}
    exec(code, namespace)
    assert len(claims) >= 5
    for call, status in claims:
        assert eval(call, namespace).status == status, call
