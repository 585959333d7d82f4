"""Finding card numbers, identity numbers and other personal data in text."""

import re
from collections.abc import Callable, Iterator

from knowledge_navigator.guards.credentials import Range

_START, _END = r"(?<![\w./+-])", r"(?![\w-]|\.\d)"
_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6[025])\d{14}|64[4-9]\d{13}|3[47]\d{13}|3[068]\d{12}"
)
_CARD = re.compile(
    r"(?<![\w.+-])[2-6]\d{3}(?:\d{10,15}|([ \xa0-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w-]|\.\d)",
    re.ASCII,
)
_FOR_TESTS = re.compile(r"\b(?:test(?:ing)? (?:card|mode|number)|sandbox)", re.IGNORECASE)


def _digits(text: str) -> list[int]:
    return [int(character) for character in text if character.isdecimal()]


def _passes_luhn(number: str) -> bool:
    digits = _digits(number)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_cpf(number: str) -> bool:
    digits = _digits(number)
    return all(
        sum(digit * (n + 1 - at) for at, digit in enumerate(digits[:n])) * 10 % 11 % 10 == digits[n]
        for n in (9, 10)
    )


def _is_chinese_id(number: str) -> bool:
    values = [10 if character in "Xx" else int(character) for character in number]
    return sum(value << at for at, value in enumerate(reversed(values))) % 11 == 1


def _is_spanish_id(number: str) -> bool:
    digits = number[:-1].translate(str.maketrans("XYZ", "012", "-"))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(digits) % 23] == number[-1]


def _is_french_id(number: str) -> bool:
    body, key = divmod(int(number.replace(" ", "")), 100)
    return 97 - body % 97 == key


def _is_iban(number: str) -> bool:
    compact = number.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4])) % 97 == 1


# A shape, and its checksum where it has one.
_SHAPES: dict[str, Callable[[str], bool]] = {
    r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}": bool,  # United States
    r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] \d\d \d\d \d\d [A-D]": bool,  # United Kingdom
    r"\d{3}\.\d{3}\.\d{3}-\d\d": _is_cpf,
    r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]": _is_chinese_id,
    r"[\dXYZ]\d{7}-?[A-Z]": _is_spanish_id,
    r"[12] \d\d \d\d \d\d \d{3} \d{3} \d\d": _is_french_id,
}
_IDENTITY = re.compile(rf"{_START}(?:{'|'.join(f'({shape})' for shape in _SHAPES)}){_END}", re.ASCII)
_CHECKS = list(_SHAPES.values())
_SAYS = r"(?: (?:number|no\.?|#))?(?: (?:for|of) [\w .'’-]{1,40}?)?(?: is| was)?[\s:#=|*\"']{1,6}"
_LABELLED_IDENTITY = re.compile(
    r"\b(?:ssn|(?-i:SIN|NHS|NINO|NI|BSN|CPF|DNI|NRIC|PESEL)|social (?:security|insurance)|national insurance"
    r"|aadhaar|passport|(?:national|personal|resident) id(?:entity|entification)?(?: card)?"
    rf"|(?:id|identity) card|driv(?:er['’]?s|ing) licen[cs]e){_SAYS}"
    r"((?-i:(?=(?:[A-Z -]{0,5}\d){6})[A-Z\d]{2,18}(?:[ -]\d{2,7}){0,4}))(?!\w|[.,]\d)",
    re.IGNORECASE,
)
_YEARS = re.compile(r"(?:19|20)\d\d[ -](?:(?:19|20)?\d\d)(?:-\d\d)?")
_CARD_CODE = re.compile(r"CV[VC]2?(?: code)?(?: is)?[ :=]{1,3}(\d{3,4})\b")

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = (
    rf"\d{{1,4}}[./-]\d\d?[./-]\d{{2,4}}|\d\d?(?:\w\w)? {_MONTH},? \d{{4}}|{_MONTH} \d\d?(?:\w\w)?,? \d{{4}}"
)
_PERSONAL = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<![\w.+-])([\w.+-]{1,64}@(?!example\.(?:com|org|net)\b|\dx\.)(?:[\w-]{1,63}\.){1,8}[a-z]{2,24})\b",
        rf"{_START}(\+[1-9](?:[ ().-]{{0,2}}\d){{8,14}}){_END}",
        rf"{_START}((?:1[ -])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{{3}}[.-]\d{{4}}){_END}",
        rf"\b(?:(?:tele)?phone|tel\.?|mobile|cell|fax|call(?: \w+ (?:on|at))?){_SAYS}"
        r"(\(?\d(?:[ ()/-]{0,2}\d){8,14})",
        rf"\b(?:date of birth|birth ?date|birthday|d\.?o\.?b\.?){_SAYS}({_DATE})",
        rf"\b(?:bank account|account (?:number|no\.)|routing|sort code){_SAYS}(\d(?:[ -]?\d){{5,17}})",
    )
]
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3}|[A-Z\d]{1,3})?\b", re.ASCII)
_NUMBER = re.compile(
    r"\d{3}(?:\d\d|[ \xa0.-]\d\d|\d[ \xa0-]\d)|\d\d \d\d \d\d|CV[VC]"
)  # all of those need one


def card_and_identity_numbers_in(text: str) -> Iterator[Range]:
    if not _NUMBER.search(text):
        return
    for match in _CARD.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        # Payment providers publish numbers of a repeated pattern for tests.
        is_for_tests = len(set(digits)) <= 3 and _FOR_TESTS.search(
            text, max(0, match.start() - 80), match.end()
        )
        if _ISSUED.fullmatch(digits) and _passes_luhn(digits) and not is_for_tests:
            yield match.span()
    yield from (match.span(1) for match in _CARD_CODE.finditer(text))
    for match in _IDENTITY.finditer(text):
        if match.lastindex and _CHECKS[match.lastindex - 1](match[0]):
            yield match.span()
    yield from (
        match.span(1) for match in _LABELLED_IDENTITY.finditer(text) if not _YEARS.fullmatch(match[1])
    )


def personal_data_in(text: str) -> Iterator[Range]:
    for pattern in _PERSONAL:
        yield from (match.span(1) for match in pattern.finditer(text))
    yield from (match.span() for match in _IBAN.finditer(text) if _is_iban(match[0]))
