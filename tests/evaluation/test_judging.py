import pytest

from knowledge_navigator.evaluation.judging import is_right, judge
from knowledge_navigator.evaluation.question import Question
from tests.evaluation.replies import cite, question, refusal, reply, unanswerable

LONG = "Press the button for 15 seconds, wait for the purple light, then restart it"
CHOICE = {"query": "Which is lighter, the Wren or the Heron?", "answers": ["Wren"]}
TWO_SOURCES = {"must_cite_sources": ["refunds.md", "other.md"]}


@pytest.mark.parametrize(
    ("row", "answer", "outcome"),
    [
        (question(), reply(), "right"),
        (question(), reply("Refunds take 17 days. [1]"), "wrong_answer"),
        (question(answers=["1"]), reply("Refunds take ages. [1]"), "wrong_answer"),
        (question(answers=["the €1200 FEE"]), reply("It is a €1,200.00 fee. [1]"), "right"),
        (question(answers=["七天"]), reply("退款需要七天。[1]"), "right"),
        (question(), refusal(), "false_refusal"),
        (unanswerable(), refusal(), "right"),
        (unanswerable(), reply(), "missed_refusal"),
        (unanswerable(), refusal("timeout"), "timeout"),
        (question(), reply(citations=[cite("old-refunds.md")]), "wrong_source"),
        (question(must_cite_sources=[]), reply(citations=[cite("any.md")]), "right"),
        (question(must_cite_sources=["docs\\refunds.md"]), reply(), "right"),
        (question(**TWO_SOURCES), reply(), "right"),
        (question(**TWO_SOURCES, requires_multi_hop=True), reply(), "wrong_source"),
        (question(), reply("7 days" + " word" * 58), "right"),
        (question(), reply("7 days" + " word" * 59), "too_long"),
        (question(bucket="procedure_how_to"), reply("7 days" + " word" * 198), "right"),
        (question(evidence=["word " * 70]), reply("7 days" + " word" * 78), "right"),
        (question(evidence=["word " * 70], pages=[2]), reply("7 days" + " word" * 78), "too_long"),
        (question(answers=[LONG]), reply("Press the button 15 seconds until purple."), "right"),
        (
            question(answers=[LONG]),
            reply("Press the button 30 seconds, wait for purple light."),
            "wrong_answer",
        ),
        (question(**CHOICE), reply(short_answer="The Wren"), "right"),
        (question(**CHOICE), reply("The Wren weighs less.", short_answer="Heron"), "wrong_choice"),
        (question(**CHOICE), reply(), "right"),
        (question(**CHOICE), reply("The Wren, probably. [1]"), "wrong_answer"),
        (question(answers=["no"]), reply(short_answer="Yes"), "wrong_choice"),
        (question(answers=["no", "7 days"]), reply("Yes. Refunds take 7 days."), "wrong_choice"),
    ],
)
def test_each_way_of_being_right_or_wrong(row, answer, outcome):
    assert judge(row, answer) == outcome
    assert is_right(row, answer) is (outcome == "right")


def test_a_row_without_labels_is_neither_right_nor_wrong():
    assert is_right(Question(query="How long do refunds take?"), reply()) is None
    assert is_right(question(answers=[]), refusal()) is None
