"""Telling whether a text is English, which the default encoders need."""

from knowledge_navigator.domain.terms import STOP_WORDS, words_of

# Function words of the larger languages in Latin script, without accents, and none that is also English.
FOREIGN_STOP_WORDS = frozenset(
    """der das dem den des ein eine einen einer ist sind und oder nicht mit von zu zum zur fur auf im wie wer
    wo wann warum welche welcher welches viel viele wird werden kann ich wir bei nach gibt es
    le les un une du est sont et ou pas pour dans sur avec au aux quel quelle quels quelles quand combien
    qui que quoi pourquoi je nous vous ce cette de la en se
    el los las una del y por para con cual cuales cuando cuanto cuantos cuanta cuantas donde como quien
    il lo gli di della che sono quale quali quando quanto quanti quante perche
    os da dos uma nao sao qual quais onde em
    het een van zijn niet voor wat hoe hoeveel waar wanneer welke
    och att det ar inte vad hur jest nie sie jak ile gdzie kiedy czy""".split()
)


def is_english(text: str) -> bool:
    """True unless the script or the function words say otherwise: bare keywords count as English."""
    letters = [character for character in text if character.isalpha()]
    if sum(letter > "\u024f" for letter in letters) > 0.3 * len(letters):
        return False
    words = words_of(text)
    foreign = sum(word in FOREIGN_STOP_WORDS for word in words)
    return foreign < 2 or foreign <= 2 * sum(word in STOP_WORDS and len(word) > 1 for word in words)
