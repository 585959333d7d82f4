"""Dates as documents write them."""

import re
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
YEAR = r"(?:19[7-9]\d|20\d\d)(?!\d)"
_DAY = r"\d\d?(?!\d)(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
MONTH_OR_DAY = (
    rf"(?:{YEAR}(?:[-/.]\d\d?[-/.]\d\d?|-(?:0[1-9]|1[0-2]))(?!\d)|\d\d?[-/.]\d\d?[-/.]{YEAR}"
    rf"|{YEAR} ?年 ?\d\d? ?月(?: ?\d\d? ?日)?"
    rf"|{_WEEKDAY}(?:{_DAY}[ -](?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?),?[ -]{YEAR})"
)
"""A pattern to be matched without regard to case."""


def iso_date(text: str) -> str | None:
    """The first date in `text`, as exact as it can be known. 01/02/2024 gives only its year."""
    found = re.search(rf"(?<!\d)(?:{MONTH_OR_DAY}|{YEAR})", text, re.IGNORECASE)
    if not found:
        return None
    numbers = [int(number) for number in re.findall(r"\d+", found[0])]
    year = max(numbers)
    parts = [number for number in numbers if number != year]
    if month := re.search(_MONTH, found[0], re.IGNORECASE):
        parts.insert(0, _MONTHS.index(month[0][:3].lower()) + 1)
    elif numbers[0] != year:
        if "." in found[0] or parts[0] > 12:
            parts.reverse()
        elif parts[1] <= 12 and parts[0] != parts[1]:
            parts = []
    try:
        date(year, *[*parts, 1, 1][:2])
    except ValueError:
        return None
    return "-".join([str(year), *(f"{part:02}" for part in parts)])
