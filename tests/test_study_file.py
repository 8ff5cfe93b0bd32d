"""The study file as people type it."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewise.errors import StudyError
from plumewise.study.load import load_study
from tests.test_reading import refusal

TYPED = """name: typed
units: {length: m, time: d}
aquifer:
  grid: {nx: 60, ny: 30, dx: 10, dy: 10}
  top: 0
  bottom: -10
  porosity: 0.3
  dispersivity: {longitudinal: 10, transverse: 0.3}
  fixed_heads: [{side: west, head: 20}, {side: east, head: 6.1}]
  conductivity: 10
sources:
  - {name: tank, x: 105, y: 155, mass_rate: 1500, end: 3000}
forecast:
  times: [500, 1000, 2500]
  receptors: {well: [305, 155]}
"""
TIMES = "[500, 1000, 2500]"


def typed(folder, old, new):
    assert old in TYPED
    (folder / "study.yaml").write_text(TYPED.replace(old, new))
    return folder / "study.yaml"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1500", "1,500", "line 12, sources[0]: '500' stands alone"),
        ("1500", "1, 500", "'500' stands alone"),
        ("1500", "1 500", "not '1 500'"),
        ("end: 3000", "end:3000", "write `end: 3000`"),
        ("end: 3000", "end 3000", "'end 3000' stands alone"),
        ("head: 6.1", "head: 6,1", "'1' stands alone"),
        ("transverse: 0.3", "transverse: 0,3", "'3' stands alone"),
        ("length: m, time: d", "length:ft, time:yr", "write `length: ft`"),
        ("porosity: 0.3", "porosity: 0,3", "not '0,3'"),
        (TIMES, "[500, 1,000, 2,500]", "line 14, forecast.times: is 1,000 one number or two?"),
        (TIMES, "[500, 1, 000]", "is 1,000 one"),
        (TIMES, "[3,650]", "is 3,650 one"),
        (TIMES, "[182,5]", "is 182,5 one"),
        (TIMES, "[500,1,500]", "is 1,500 one"),
        (TIMES, "[0,5, 2]", "is 0,5 one"),
        (TIMES, "[500 1000]", "not '500 1000'"),
        ("1500", "{uniform: [1,000, 5,000]}", "is 1,000 one"),
    ],
)
def test_a_slip_of_a_comma_or_a_space_is_refused(old, new, message, tmp_path):
    assert message in refusal(typed(tmp_path, old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("top: 0", "top: 0\t# m"),
        ("top: 0\n", "top:\t0\t\n\t\n\t# the base\n"),
        (TIMES, "[500,1000,2500]"),
        (TIMES, "[500 , 1000,\n    2500,]"),
        ("[305, 155]", "[305,155]"),
        ("x: 105, y", "x: 105,y"),
        ("end: 3000", "end: 3000, radius: "),
    ],
)
def test_harmless_typing_changes_nothing(old, new, tmp_path):
    clean = load_study(typed(tmp_path, old, old)).file
    assert load_study(typed(tmp_path, old, new)).file == clean


@given(st.lists(st.integers(1, 99_999), min_size=1, max_size=4, unique=True), st.booleans())
def test_thousands_marks_never_become_other_times(tmp_path_factory, times, spaced):
    written = (", " if spaced else ",").join(f"{time:,}" for time in times)
    path = typed(tmp_path_factory.getbasetemp(), TIMES, f"[{written}]")
    with contextlib.suppress(StudyError):
        assert load_study(path).file.forecast.times == times
