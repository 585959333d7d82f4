"""Text to search terms. The index and the question pass through the same function."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

ANALYZER_VERSION = 1
"""Raise it when `terms_of` changes: an index built by another version is rebuilt."""

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
MAX_TERM_CHARACTERS = 40
_PIECES_REMEMBERED = 400_000

_TOKEN = re.compile(rf"[{CJK}]+|\d+(?:[.,]\d+)*|(?:(?![{CJK}])[^\W\d_])+")
_IS_CJK = re.compile(f"[{CJK}]")
_ACCENT = re.compile("[\u0300-\u036f]")
_POSSESSIVE = re.compile(r"['’]s\b")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
# Letters, then digits, as in ERR-4012, err_4012, "ERR 4012" and c5. Read backwards, since digits are rare.
_REVERSED_CODE = re.compile(r"(\d(?<!\d\d)\d*)[-_ :#.]?([a-z]{1,12})(?![a-z])")

STOP_WORDS = frozenset(
    """a about an and any are as at be been being by can could did do does for from had has have he her his
    how i if in into is it its me my of on or our s she should so t than that the their them then there
    these they this those to was we were what when where which who whom whose why will with would you
    your""".split()
)

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def fold(text: str) -> str:
    """Lower case, without accents or compatibility forms."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


def words_of(text: str) -> list[str]:
    """Folded words and numbers, and runs of Chinese, Japanese or Korean."""
    return _TOKEN.findall(_POSSESSIVE.sub("", fold(text)))


@lru_cache(maxsize=200_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    if word in STOP_WORDS or (len(word) > MAX_TERM_CHARACTERS and not _IS_CJK.match(word)):
        return ()
    if word[0].isdigit():
        return (_THOUSANDS.sub("", word),)
    if _IS_CJK.match(word):  # no spaces mark the words, so pairs of characters stand for them
        return tuple(word[at : at + 2] for at in range(max(1, len(word) - 1)))
    with _stemmer_lock:
        return (_stemmer.stemWord(word),)


def terms_of(text: str) -> list[str]:
    """Stemmed content words, in order."""
    return [term for word in words_of(text) for term in _terms_of_word(word)]


def code_terms(text: str) -> list[str]:
    """Each word with the number after it as one term, so that a code matches whatever its punctuation."""
    return _codes_in(fold(text))


def _codes_in(folded: str) -> list[str]:
    return [
        (digits + letters)[::-1]
        for digits, letters in reversed(_REVERSED_CODE.findall(folded[::-1]))
        if len(letters) == 1 or letters[::-1] not in STOP_WORDS
    ]


def index_terms(text: str) -> list[str]:
    """What the keyword index holds for a text. No term contains white space."""
    return index_text(text).split()


class _TermsOfPieces(dict[str, str]):
    """What stands between two spaces mostly comes again, and a look-up costs a tenth of analysing it."""

    def __missing__(self, piece: str) -> str:
        words = _TOKEN.findall(_POSSESSIVE.sub("", piece))
        terms = " ".join([term for word in words for term in _terms_of_word(word)])
        if len(piece) <= 2 * MAX_TERM_CHARACTERS:
            if len(self) >= _PIECES_REMEMBERED:
                self.clear()
            self[piece] = terms
        return terms


_terms_of_pieces = _TermsOfPieces()


def index_text(text: str) -> str:
    """`terms_of` and `code_terms`, with spaces between them."""
    folded = fold(text)
    return " ".join([*map(_terms_of_pieces.__getitem__, folded.split()), *_codes_in(folded)])


@lru_cache(maxsize=10_000)
def term_set(text: str) -> frozenset[str]:
    """The index terms of a sentence or a heading. Answering looks at the same ones again and again."""
    return frozenset(index_terms(text))


def has_cjk(text: str) -> bool:
    return _IS_CJK.search(text) is not None


def count_words(text: str) -> int:
    """A length for budgets. Articles are free, and two Chinese or Japanese characters make about a word."""
    words = (word for word in _TOKEN.findall(fold(text)) if word not in ("a", "an", "the"))
    return sum((len(word) + 1) // 2 if _IS_CJK.match(word) else 1 for word in words)
