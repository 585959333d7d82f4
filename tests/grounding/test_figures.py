from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from knowledge_navigator.grounding.figures import figures_in, same_amount


def agree(claimed, stated):
    return all(
        any(same_amount(ours, theirs) for theirs in figures_in(stated)) for ours in figures_in(claimed)
    )


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("twenty-five days", "25 working days"),
        ("$1.5 million", "USD 1,500,000"),
        ("$2bn", "2 billion dollars"),
        ("15 percent", "15%"),
        ("2 hours", "120 min"),
        ("1½ cups", "1.5 cups"),
        ("375 degrees Fahrenheit", "375°F"),
        ("about 2,500 km", "2,480 km"),
        ("2.5 million", "2,480,000"),
        ("the 3rd of March 2021", "2021-03-03"),
        ("5 minutes", "5 to 10 minutes"),
        ("a hundred metres", "100 m"),
        ("version 2.4.1", "v2.4.1"),
        ("9 am", "9:00"),
        ("09:00", "9 a.m."),
        ("5:30 pm", "17:30"),
        ("5.30pm", "17:30"),
        ("9:00 to 17:00", "9 to 5 pm"),
        ("7 pm", "7:00-9:00 PM"),
        ("noon", "12:00"),
        ("12 am", "midnight"),
        ("nine o'clock", "9:00"),
    ],
)
def test_one_amount_in_two_spellings_agrees(claimed, stated):
    assert figures_in(claimed)
    assert agree(claimed, stated)


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("25 weeks", "25 days"),
        ("€40", "$40"),
        ("$40 per month", "$40 a day"),
        ("$3 billion", "$3 million"),
        ("2,500 km", "2,480 km"),
        ("about 3,000 km", "2,480 km"),
        ("20°C", "20 °F"),
        ("5 degrees", "-5 degrees"),
        ("16 GB", "16 MB"),
        ("5 hours", "5 to 10 minutes"),
        ("4 March", "4 April and 9 March"),
        ("9 am", "9 pm"),
        ("9:30", "9:45"),
        ("9 pm", "9:00"),
        ("9 pm", "9 to 5 pm"),
        ("12 am", "noon"),
        ("9 hours", "9:00"),
        ("version 2.4.1", "version 2.4.10"),
        ("3 percentage points", "3%"),
    ],
)
def test_a_different_amount_unit_or_date_disagrees(claimed, stated):
    assert not agree(claimed, stated)


def test_verbs_that_look_like_months_are_not_dates():
    assert figures_in("May we begin? You may. March on.") == []


@given(st.integers(0, 10**12), st.integers(0, 99))
def test_any_sum_of_money_is_read_exactly(whole, cents):
    [figure] = figures_in(f"It costs ${whole:,}.{cents:02}, all told.")
    assert (figure.value, figure.unit) == (whole + Fraction(cents, 100), "dollar")


@example("5 thouſand, ſix mİllion")
@given(st.text("0123456789.,:/- $%½٣ſİKkm°°CFMayonehalf\n", max_size=40))
def test_every_figure_is_a_range_of_its_text(text):
    assert all(0 <= figure.start < figure.end <= len(text) for figure in figures_in(text))
