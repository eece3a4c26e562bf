import numpy as np
import pytest

from tests.views.linalg_programs import convolution, generic, matmul

A, B = np.arange(1.0, 9).reshape(2, 4), np.arange(1.0, 13).reshape(4, 3)


def opened(page, *pictures):
    page.set_content("".join(picture._repr_html_() for picture in pictures))
    page.wait_for_function("!document.querySelector('.irviz-maps:not(.active)')")
    return page.locator(".irviz-maps").all()


def cell(picture, operand, at):
    return picture.locator(f'[data-grid="{operand}"] [data-at="{at}"]')


def having(picture, operand, name):
    return picture.locator(f'[data-grid="{operand}"] .{name}').evaluate_all("cells => cells.map(c => c.dataset.at)")


def product_at(point):
    return matmul().maps(A, B, np.zeros((2, 3)), point=point)


@pytest.fixture(autouse=True)
def _no_problems(page):
    yield
    assert page.problems == page.requests_made == []


def test_an_output_cell_shows_all_it_reads_and_an_input_cell_all_it_feeds(page):
    (picture,) = opened(page, product_at((0, 0, 0)))
    cell(picture, 2, "1,2").hover()
    assert having(picture, 0, "shaded") == ["1,0", "1,1", "1,2", "1,3"]
    assert having(picture, 1, "shaded") == ["0,2", "1,2", "2,2", "3,2"]
    cell(picture, 1, "3,1").hover()
    assert having(picture, 2, "shaded") == ["0,1", "1,1"]
    page.mouse.move(0, 0)
    assert having(picture, 2, "current") == ["0,0"]


def test_a_click_gives_the_picture_that_python_draws_for_that_point_and_leaves_others_alone(page):
    moved, still, wanted = opened(page, product_at((0, 0, 0)), product_at((0, 0, 0)), product_at((1, 2, 3)))
    before = still.inner_html()
    moved.locator('[data-loops] [data-at="1,2,3"]').click()
    page.mouse.move(0, 0)
    assert moved.get_attribute("data-point") == "1,2,3"
    assert moved.text_content() == wanted.text_content()
    assert still.inner_html() == before


def test_the_script_changes_nothing_in_the_static_picture(page, browser):
    marks = "cells => cells.map(cell => [...cell.classList].sort().join() + cell.textContent)"
    parts = ".cell, .tick, .irviz-svg-text, .irviz-maps-key"
    pictures = [
        convolution().maps(),
        generic(2, ("x", (3, 4), "d0, d1 + 1"), ("o", (3, 4), "d0, d1")).maps(),
        generic(2, ("x", (3,), "(d1 - 2) mod 3"), ("o", (3, 4), "d0, d1")).maps(),
        generic(2, ("x", (4,), "d1"), ("o", (3, 4), "d0, d1")).maps(),
    ]
    opened(page, *pictures)
    with browser.new_page(java_script_enabled=False) as static:
        static.set_content("".join(picture._repr_html_() for picture in pictures))
        assert static.locator(parts).evaluate_all(marks) == page.locator(parts).evaluate_all(marks)


def test_stepping_shows_the_running_value(page):
    (picture,) = opened(page, product_at((0, 1, 0)))
    for step in (1, 2, 3):
        picture.get_by_role("button", name="Step").click()
        assert cell(picture, 2, "0,1").text_content() == f"{A[0, : step + 1] @ B[: step + 1, 1]:g}"
    assert cell(picture, 2, "0,2").text_content() == ""


def test_play_goes_through_the_loops_and_stops_at_the_end(page):
    page.clock.install()
    (picture,) = opened(page, product_at((1, 1, 1)))
    picture.get_by_role("button", name="Play").click()
    page.clock.run_for(60_000)
    assert picture.get_attribute("data-point") == "1,2,3"
    assert picture.locator('[data-grid="2"] .cell').all_text_contents() == [f"{value:g}" for value in (A @ B).flat]
    assert picture.get_by_role("button", name="Play").count() == 1


def test_a_cell_that_nothing_reads_and_a_point_past_the_arithmetic_say_so(page):
    strided, large = opened(page, generic(1, ("x", (5,), "d0 * 2"), ("o", (3,), "d0")).maps(), matmul(30, 4, 30).maps())
    cell(strided, 0, "1").hover()
    assert "No point reads %x[1]." in strided.text_content()
    large.get_by_role("slider").first.fill("29")
    assert "draw it with point=(29, " in large.text_content()
