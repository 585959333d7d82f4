"""Telling text from what a broken font map makes of it."""

import re
from collections.abc import Sequence

_UNMAPPED = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_LATIN_WORD = re.compile(r"(?=.*[A-Za-zÀ-ÿ].*[A-Za-zÀ-ÿ])[!-ÿ]{4,}")
_NOT_LANGUAGE = re.compile(
    r"""^[^aeiouyAEIOUYÀ-ÿ]+$                   # no vowel
      | [b-df-hj-np-tv-xzB-DF-HJ-NP-TV-XZ]{6}
      | [A-Za-z][!"\#$%*;<>?\\^`{|}~][A-Za-z]   # a symbol in the place of a letter
      | [a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]
      | [¡-ÿ]{4}                                # another script's bytes, taken for Latin-1
    """,
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"\d\d|\w[-_/.]\w")
_ACRONYM = re.compile(r"\(?[A-Z][A-Z\d]{2,5}[),;.]?")
_VOWEL = re.compile("[aeiouyAEIOUYÀ-ÿ]")
MIN_WORDS = 12


def is_garbage(words: Sequence[str], *, mono: bool) -> bool:
    """Whether the words that one font sets on a page are glyph numbers rather than letters."""
    if all(len(word) <= 2 for word in words[:MIN_WORDS]) and sum(map(len, words)) <= 2 * len(words):
        return False  # bullets and mathematical signs
    text = "".join(words)
    if len(_UNMAPPED.findall(text)) > 0.1 * len(text) + 1:
        return True
    if mono:
        return False  # code, keys and hashes are not language either
    sample = [word for word in words[:200] if _LATIN_WORD.fullmatch(word) and not _IDENTIFIER.search(word)]
    if len(sample) < max(MIN_WORDS, len(words[:200]) / 3):
        return False
    if sum(bool(_ACRONYM.fullmatch(word)) for word in sample) > 0.85 * len(sample):
        return False
    letters = "".join(filter(str.isalpha, "".join(sample)))
    # Languages in Latin letters have a third of vowels or more.
    too_few_vowels = len(_VOWEL.findall(letters)) < 0.22 * len(letters)
    return too_few_vowels or sum(bool(_NOT_LANGUAGE.search(word)) for word in sample) > 0.45 * len(sample)
