"""A spreadsheet's day number as its date or time format shows it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

DATE_TOKEN = r"(?:am/pm|a/p|y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\])"

_SECONDS = {"h": 3_600, "m": 60, "s": 1}
_DAY_SECONDS = 86_400
# Not `calendar`'s names, which follow the locale of the machine.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _day_zero(days: float, *, from_1904: bool) -> datetime:
    # Excel counts a 29 February 1900, which never was.
    return datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)


def show_date(days: float, tokens: Sequence[str], texts: Sequence[str], *, from_1904: bool) -> str:
    """`tokens` is the format in lower case, and `texts` what each token shows if it is not a field."""
    places = min(tokens.count("0"), 3)
    seconds = round(days * _DAY_SECONDS, places)
    moment = _day_zero(days, from_1904=from_1904) + timedelta(seconds=seconds)
    hour = (moment.hour % 12 or 12) if "am/pm" in tokens or "a/p" in tokens else moment.hour
    decimals = iter(f"{moment.microsecond:06}")

    shown = list(texts)
    for at, token in enumerate(tokens):
        size = len(token)
        if token in ("am/pm", "a/p"):
            shown[at] = token.upper().split("/")[moment.hour >= 12]
        elif token == "0":
            shown[at] = next(decimals, "0")
        elif token[0] == "[" and _unit(token):
            shown[at] = str(int(seconds // _SECONDS[token[1]])).zfill(size - 2)
        elif token[0] == "y":
            shown[at] = str(moment.year)[-2 if size <= 2 else 0 :]
        elif token[0] in "md" and size > 2:
            name = _MONTHS[moment.month - 1] if token[0] == "m" else _DAYS[moment.weekday()]
            shown[at] = name[:3] if size == 3 else name[0] if token == "mmmmm" else name
        elif token[0] in "mdhs":
            month_or_minute = moment.minute if token[0] == "m" and _is_minute(tokens, at) else moment.month
            number = {"m": month_or_minute, "d": moment.day, "h": hour, "s": moment.second}[token[0]]
            shown[at] = str(number).zfill(min(size, 2))
    return "".join(shown)


def _unit(token: str) -> str:
    letters = set(token.removeprefix("[").removesuffix("]"))
    return letters.pop() if len(letters) == 1 and letters <= set("ymdhs") else ""


def _is_minute(tokens: Sequence[str], at: int) -> bool:
    """An "m" is the month, unless it follows hours or precedes seconds."""
    before = next(filter(None, map(_unit, reversed(tokens[:at]))), "")
    after = next(filter(None, map(_unit, tokens[at + 1 :])), "")
    return before == "h" or after == "s"
