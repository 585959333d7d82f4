"""Whether a reply is right, and if not, in what way."""

from typing import Literal

from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.evaluation.matching import content_words, gold_found, has_phrase, share_found, tokens
from knowledge_navigator.evaluation.question import Question

Outcome = Literal[
    "right",
    "unjudged",
    "false_refusal",
    "missed_refusal",
    "wrong_source",
    "too_long",
    "wrong_choice",
    "wrong_answer",
    "timeout",
    "failed",
]
EXPLANATIONS: dict[Outcome, str] = {
    "right": "Right",
    "unjudged": "Not judged: the row has no expected answer",
    "false_refusal": "Refused a question that the documents answer",
    "missed_refusal": "Answered a question that should be refused",
    "wrong_source": "Did not cite the gold sources",
    "too_long": "Too long for this question",
    "wrong_choice": "Chose wrongly",
    "wrong_answer": "Does not hold the expected answer",
    "timeout": "Timed out",
    "failed": "Failed with an error",
}

WHOLE_PHRASE_WORDS = 8
"""An accepted answer up to this long must appear whole. Of a longer one, ENOUGH will do."""
ENOUGH = 0.5
FACT_WORDS = 60
WORDS_PER_HOP = 30
PROCEDURE_WORDS = 200
WORDS_BEYOND_EVIDENCE = 10


def is_right(row: Question, answer: Answer) -> bool | None:
    """None where the row has neither an expected answer nor a refusal due."""
    return judge(row, answer) == "right" if row.is_judged else None


def judge(question: Question, answer: Answer) -> Outcome:
    if answer.abstain_code == "timeout":  # running out of time is no judgement on the documents
        return "timeout"
    if not question.is_judged:
        return "unjudged"
    if question.should_abstain:
        return "right" if answer.abstained else "missed_refusal"
    if answer.abstained:
        return "false_refusal"
    if not _cites_gold(question, answer):
        return "wrong_source"
    if len(tokens(answer.answer)) > _most_words(question):
        return "too_long"
    if is_choice(question):
        if answer.short_answer:
            return "right" if chooses_rightly(question, answer) else "wrong_choice"
        return "right" if _shows_its_evidence(answer) else "wrong_answer"
    due = {_yes_or_no(tokens(accepted)) for accepted in question.answers} - {None}
    if due and _yes_or_no(tokens(answer.answer)[:1]) not in {None, *due}:
        return "wrong_choice"
    return "right" if contains_expected(question, answer) else "wrong_answer"


def contains_expected(question: Question, answer: Answer) -> bool:
    return any(_states(answer.answer, accepted, question.query) for accepted in question.answers)


def is_choice(question: Question) -> bool:
    """Yes or no, or one of the things that the question names. Finding that word would prove nothing."""
    return bool(question.answers) and all(
        _yes_or_no(tokens(accepted)) or has_phrase(question.query, accepted) for accepted in question.answers
    )


def chooses_rightly(question: Question, answer: Answer) -> bool:
    return any(_states(answer.short_answer or "", accepted) for accepted in question.answers)


def _yes_or_no(words: list[str]) -> str | None:
    return words[0] if words in (["yes"], ["no"]) else None


def _states(text: str, accepted: str, query: str = "") -> bool:
    words = tokens(accepted)
    if _yes_or_no(words):
        return tokens(text)[:1] == words
    if len(words) <= WHOLE_PHRASE_WORDS:
        return has_phrase(text, accepted)
    news = content_words(accepted).difference(tokens(query))  # repeating the question is no answer
    figures = {word for word in news if word[0].isdigit()}
    return min(share_found(news, text), share_found(figures, text)) >= ENOUGH


def _cites_gold(question: Question, answer: Answer) -> bool:
    found = gold_found(question.must_cite_sources, (citation.source for citation in answer.citations))
    return all(found) or (any(found) and not question.requires_multi_hop)


def _shows_its_evidence(answer: Answer) -> bool:
    snippets = [set(tokens(citation.snippet)) for citation in answer.citations]
    return all(words and share_found(words, answer.answer) >= ENOUGH for words in snippets)


def _most_words(question: Question) -> int:
    """Beyond this a reply is a pasted passage, which would hold almost any answer by chance."""
    hops = max(len(question.must_cite_sources) - 1, 0) if question.requires_multi_hop else 0
    allowances = [FACT_WORDS + WORDS_PER_HOP * hops, *(2 * len(tokens(text)) for text in question.answers)]
    if question.bucket == "procedure_how_to":
        allowances.append(PROCEDURE_WORDS)
    if not question.pages:  # evidence from a PDF is often its whole page
        allowances.append(len(tokens(" ".join(question.evidence))) + WORDS_BEYOND_EVIDENCE)
    return max(allowances)
