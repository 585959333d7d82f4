"""Map and reduce, for a question over many documents."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from knowledge_navigator.answering.prose import prompts
from knowledge_navigator.answering.prose.gate import pass_gate
from knowledge_navigator.answering.prose.proposals import Excerpt, Proposal, Proposed
from knowledge_navigator.answering.prose.writer import propose
from knowledge_navigator.answering.state import Run
from knowledge_navigator.errors import ModelError
from knowledge_navigator.models.chat.protocol import ChatModel

MANY_DOCUMENTS = 3
_AT_ONCE = 4


def by_document(excerpts: Sequence[Excerpt]) -> list[list[Excerpt]]:
    groups: dict[int, list[Excerpt]] = {}
    for excerpt in excerpts:
        groups.setdefault(excerpt.quotes[0].passage.document.id, []).append(excerpt)
    return list(groups.values())


def map_and_reduce(
    model: ChatModel, question: str, groups: Sequence[Sequence[Excerpt]], run: Run, *, notes: Sequence[str]
) -> Proposal:
    """Each document yields notes that have passed the gate, and the notes are merged.

    A note keeps its quotes, so a merged claim is checked against the documents and never against a note.
    """

    def read(group: Sequence[Excerpt]) -> Proposal:
        return propose(model, question, group, run, notes=[prompts.MAP, *notes])

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        mapped = list(pool.map(read, groups))
    checked = [claim for proposal in mapped for claim in pass_gate(proposal, run).kept]
    summaries = [Excerpt(claim.text, claim.quotes) for claim in checked]
    unmerged = Proposal([Proposed(note.text, (note,)) for note in summaries], summaries)
    merged = unmerged
    if len(summaries) > 1:
        try:
            merged = propose(model, question, summaries, run, notes=[prompts.REDUCE, *notes])
        except ModelError:
            merged = unmerged  # the notes answer too, if less fluently
    kept = {quote.position[0] for claim in pass_gate(merged, run).kept for quote in claim.quotes}
    is_whole = kept >= {quote.position[0] for note in summaries for quote in note.quotes}
    calls = [*mapped, merged]
    return replace(
        merged if is_whole else unmerged,
        cut_tokens=sum(call.cut_tokens for call in calls),
        input_tokens=sum(call.input_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
    )
