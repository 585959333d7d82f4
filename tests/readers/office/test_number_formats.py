import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from knowledge_navigator.readers.office.number_formats import show_number

ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (13.0, "General", "13"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00004, "General", "0.00004"),
        (4006381333931.0, "General", "4006381333931"),
        (-2.5, 'General" days"', "-2.5 days"),
        (7.0, "@", "7"),
        (0.125, "0.0%", "12.5%"),
        (1.005, "0.00", "1.01"),
        (2.5, "0", "3"),
        (-0.004, "0.00", "0.00"),
        (1.5, "0.0#", "1.5"),
        (1234567.891, "#,##0.00", "1,234,567.89"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (1234.5, r"#,##0.00\ [$€-407]", "1,234.50 €"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0.0, ACCOUNTING, "$-"),
        (-3.0, "0;[Red]-0", "-3"),
        (1234567.0, '0.0,,"M"', "1.2M"),
        (501.0, "00000", "00501"),
        (5551234.0, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (2125551234.0, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
        (0.00012, "0.00E+00", "1.20E-04"),
        (99999.0, "0.00E+00", "1.00E+05"),
        (45366.0, "##0.0E+0", "45.4E+3"),
        (2.75, "# ?/?", "2 3/4"),
        (0.5, "# ?/8", "4/8"),
        (45366.0, "dd/mm/yyyy", "15/03/2024"),
        (45366.0, "[$-409]dddd, mmmm d, yyyy;@", "Friday, March 15, 2024"),
        (45366.0, 'yyyy"年"m"月"d"日"', "2024年3月15日"),
        (45366.5625, "d-mmm-yy h:mm AM/PM", "15-Mar-24 1:30 PM"),
        (1.0, "yyyy-mm-dd", "1900-01-01"),
        (1.5, "[h]:mm", "36:00"),
        (75.5 / 86400, "mm:ss.0", "01:15.5"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
    ],
)
def test_a_number_is_shown_as_its_format_says(value, code, shown):
    assert show_number(value, code) == shown


@example(0.5, "m [[h]")
@given(st.floats(), st.text('0#?,.%/ ;Ee+-"\\_*[]$<=1ymdhs@', max_size=14))
def test_no_format_code_is_an_error(value, code):
    assert isinstance(show_number(value, code), str)
