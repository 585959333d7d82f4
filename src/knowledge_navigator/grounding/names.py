"""Whether a claim's names are those of its evidence."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from knowledge_navigator.domain.terms import STOP_WORDS, fold, terms_of
from knowledge_navigator.grounding.places import (
    CLEARLY_BETTER,
    SOMEWHAT_BETTER,
    Fault,
    Words,
    lies_in,
    likeness,
)
from knowledge_navigator.grounding.premises import Sentence
from knowledge_navigator.grounding.units import MONTHS, UNITS
from knowledge_navigator.grounding.vocabulary import LINKING_WORDS, Vocabulary

Word = re.Match[str]

_NOT_NAMES = STOP_WORDS | LINKING_WORDS | MONTHS.keys() | UNITS.keys()
_GAP = re.compile(r"[ -]| (?:of|of the|de|van|von|[A-Z]\.) ")
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:]\s|\n)[\s\"'“‘(*#-]*$")
_NAME_CHARACTERS = 30
_ENDING = re.compile(r"\w?(?:an|ian|ese|ish|ic|i)s?")


def name_faults(
    claim: Words, evidence: Words, chosen: Sequence[Sentence], vocabulary: Vocabulary
) -> Iterator[Fault]:
    spellings: dict[str, list[Word]] = {}
    for word in evidence.words:
        spellings.setdefault(_key(word), []).append(word)
    ours = {_key(word) for word in claim.words}
    near = [word for word in evidence.words if lies_in(word.start(), chosen)]
    rivals = [word for word in near if _key(word) not in ours and _may_rival(word, vocabulary)]
    initials = {_initials(name) for name in _runs([word for word in evidence.words if _is_capital(word)])}
    names = list(_runs([word for word in claim.words if _is_name(word, vocabulary)]))
    spelt_out = {_initials(name) for name in _runs([word for word in claim.words if _is_capital(word)])}
    for name in names:
        found = _places(name, spellings, initials | spelt_out)
        written = claim.text[name[0].start() : name[-1].end()]
        if len(found) == len(name) and not any(found.values()):
            yield Fault(f"The evidence does not name “{written}”.", not _may_be_term(name))
        for part, places in found.items():
            others = [place for other in found if other is not part for place in found[other]]
            is_astray = bool(others) and not any(
                _are_close(place, other) for place in places for other in others
            )
            best = max((likeness(claim, part.span(), evidence, place.span()) for place in places), default=0)
            fits = {rival: likeness(claim, part.span(), evidence, rival.span()) for rival in rivals}
            rival = max(
                (rival for rival in rivals if rival not in places), key=fits.__getitem__, default=None
            )
            if rival and (lead := fits[rival] - best) > SOMEWHAT_BETTER:
                is_certain = lead > CLEARLY_BETTER + best and (is_astray or _is_proper(part, vocabulary))
                is_certain = is_certain and rival[0].isupper() == part[0].isupper()
                reason = f"The evidence says “{rival[0]}”, not “{part[0]}”."
                yield Fault(reason, is_certain, claim.replaced(*part.span(), rival[0]))
            if is_astray:
                yield Fault(
                    f"The evidence does not name “{written}”.", not places and _is_proper(part, vocabulary)
                )


def _are_close(first: Word, second: Word) -> bool:
    return abs(first.start() - second.start()) <= _NAME_CHARACTERS


def _places(
    name: Sequence[Word], spellings: dict[str, list[Word]], initials: set[str]
) -> dict[Word, list[Word]]:
    """Where the evidence has each word of a name. An abbreviation and its long form are left out."""
    places = {}
    for at, part in enumerate(name):
        pairs = (_initials(name[max(0, first) : first + 2]) for first in (at - 1, at))
        is_abbreviated = any(
            len(short) > 1 and any(word[0].isupper() for word in spellings.get(short, []))
            for short in (_initials(name), *pairs)
        )
        is_abbreviation = part[0][:2].isupper() and any(
            _key(part).removesuffix("s") in letters for letters in initials
        )
        found = [word for same in spellings.values() if _same_name(part, same[0]) for word in same]
        if found or not (is_abbreviated or is_abbreviation):
            places[part] = found
    return places


def _key(word: Word) -> str:
    return fold(word[0]).replace(".", "")


def _initials(name: Sequence[Word]) -> str:
    return "".join(_key(word)[:1] for word in name)


def _is_capital(word: Word) -> bool:
    return word[0][0].isupper() and len(word[0]) > 1 and word[0].lower() not in STOP_WORDS


def _is_name(word: Word, vocabulary: Vocabulary) -> bool:
    if not _is_capital(word) or word[0].lower() in _NOT_NAMES or word[0][-2] in "'’":
        return False
    opens = _OPENS_SENTENCE.search(word.string[max(0, word.start() - 8) : word.start()])
    return not (opens and word[0].istitle()) or vocabulary.is_name(word[0])


def _may_rival(word: Word, vocabulary: Vocabulary) -> bool:
    return _is_name(word, vocabulary) or (_is_capital(word) and word[0].lower() in MONTHS)


def _is_proper(word: Word, vocabulary: Vocabulary) -> bool:
    """Unlike the "University" of a name, or an abbreviation."""
    return word[0].istitle() and vocabulary.is_name(word[0]) and not _may_be_term([word])


def _may_be_term(name: Sequence[Word]) -> bool:
    """A rare word that opens the sentence, an abbreviation in brackets, or the letters of a code."""
    text, (start, end) = name[0].string, name[0].span()
    is_gloss = text[start - 1 : start] + text[end : end + 1] == "()" and not name[0][0].istitle()
    return len(name) == 1 and (start == 0 or is_gloss or text[end : end + 1].isdigit())


def _runs(words: Sequence[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in words:
        if run and not _GAP.fullmatch(word.string, run[-1].end(), word.start()):
            yield run
            run = []
        run.append(word)
    if run:
        yield run


def _same_name(claimed: Word, stated: Word) -> bool:
    """Allows for an ending ("Canada", "Canadian") and for one letter in a long name."""
    ours, theirs = _key(claimed), _key(stated)
    if ours[:2] != theirs[:2]:
        return False
    if ours == theirs or terms_of(ours) == terms_of(theirs) != []:
        return True
    shorter, longer = sorted((ours, theirs), key=len)
    if len(shorter) >= 5 and longer.startswith(shorter[:-1]) and _ENDING.fullmatch(longer, len(shorter) - 1):
        return True
    return len(shorter) >= 7 and Levenshtein.distance(ours, theirs, score_cutoff=1) <= 1
