"""What readers say of answers, and what the owner makes of it."""

from datetime import UTC, date, datetime
from typing import get_args

from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.domain.asking import Ask
from knowledge_navigator.domain.principal import OWNER, Principal
from knowledge_navigator.errors import NotFoundError, StorageError, UsageError
from knowledge_navigator.guards.masking import mask
from knowledge_navigator.learning import notes
from knowledge_navigator.learning.diagnosis import miss_of
from knowledge_navigator.learning.limits import check_id, check_page, storable
from knowledge_navigator.navigator.documents import Documents
from knowledge_navigator.navigator.gaps import Gaps
from knowledge_navigator.navigator.parts import Parts
from knowledge_navigator.navigator.traces import Traces
from knowledge_navigator.storage import feedback
from knowledge_navigator.storage.concerns import restrictions_of
from knowledge_navigator.storage.feedback import FeedbackEntry, FeedbackList, FeedbackVerdict
from knowledge_navigator.storage.lookup import LARGEST_ID
from knowledge_navigator.storage.misses import forget_misses, note_miss
from knowledge_navigator.storage.traces import cited_document_ids, concerns_of_trace

MAX_CORRECTION_CHARACTERS = 4_000
NOTE_BOOST = 1.0
"""The owner has just read and approved it, so it comes before the document that it corrects."""


class Feedback:
    """Feedback on an answer from a document that is hidden from the principal is not found."""

    def __init__(self, parts: Parts, ask: Ask) -> None:
        self._parts = parts
        self._traces, self._gaps = Traces(parts, ask), Gaps(parts, ask)

    def give(
        self,
        trace_id: str,
        verdict: FeedbackVerdict,
        correction: str | None = None,
        *,
        principal: Principal = OWNER,
    ) -> FeedbackEntry:
        """It replaces the principal's earlier verdict on that trace. It changes no answer."""
        if verdict not in get_args(FeedbackVerdict):
            raise UsageError(
                f"There is no verdict {verdict!r}; choose {', '.join(get_args(FeedbackVerdict))}."
            )
        correction = self._clean(correction)
        trace = self._traces.get(trace_id, principal=principal)
        if verdict == "false_refusal" and not trace.abstain_code:
            raise UsageError("That question was answered, not refused; call it wrong or incomplete.")
        answer = trace.answer
        with self._parts.library.catalog.writing() as connection:
            subjects, concerns = _subjects_of(answer), concerns_of_trace(connection, principal, trace)
            entry = feedback.replace_feedback(
                connection, principal, trace, verdict, correction, subjects, concerns
            )
            is_gap = verdict != "helpful" and not trace.abstain_code  # a refusal has been counted already
            forget_misses(connection, principal, "feedback", [trace.trace_id])
            if answer and is_gap and self._parts.settings.gap_days:
                miss = miss_of(answer, "feedback", datetime.now(UTC), trace.generation)
                note_miss(connection, principal, miss._replace(document_ids=[*map(int, concerns)]))
        return entry

    def browse(
        self,
        *,
        unreviewed: bool = False,
        trace_id: str | None = None,
        offset: int = 0,
        limit: int | None = None,
        principal: Principal = OWNER,
    ) -> FeedbackList:
        """Newest first. `unreviewed` keeps the complaints that still wait for a decision."""
        check_page(offset, limit)
        if trace_id is not None:
            check_id("trace", trace_id)
        with self._parts.library.catalog.reading() as connection:
            found = feedback.read_feedback(connection, principal, trace_id=trace_id, unreviewed=unreviewed)
        return FeedbackList(total=len(found), feedback=found[offset:][:limit])

    def get(self, feedback_id: int, *, principal: Principal = OWNER) -> FeedbackEntry:
        if 0 < feedback_id <= LARGEST_ID:
            with self._parts.library.catalog.reading() as connection:
                for entry in feedback.read_feedback(connection, principal, feedback_id=feedback_id):
                    return entry
        raise NotFoundError(f"There is no feedback {feedback_id}; `navigator feedback list` shows it all.")

    def approve(
        self, feedback_id: int, correction: str | None = None, *, principal: Principal = OWNER
    ) -> FeedbackEntry:
        """Add its correction, or this one, as a note: for those who may read what the answer cited."""
        entry = self.get(feedback_id, principal=principal)
        correction = self._clean(correction) or entry.correction
        if not correction:
            raise UsageError(f"Feedback {feedback_id} has no correction; give one with --correction.")
        library, documents = self._parts.library, Documents(self._parts)
        with library.catalog.reading() as connection:
            concerns = feedback.concerns_of_feedback(connection, feedback_id)
            audiences = restrictions_of(connection, concerns, entry.document_ids or map(int, concerns))
        note = notes.note_of(entry.resolved_question, correction, date.today())
        outcome, *_ = documents.put(
            note.name,
            note.text.encode(),
            collection=notes.COLLECTION,
            source_type="note",
            restrictions=audiences,
            principal=principal,
        ).documents
        if outcome.reason:
            raise StorageError(f"The note could not be added. {outcome.explanation}")
        documents.boost(outcome.source, NOTE_BOOST, principal=principal)
        with library.catalog.writing() as connection:
            feedback.mark_reviewed(connection, feedback_id, note=outcome.source)
        self._gaps._close_answered(principal=principal)
        return entry.model_copy(update={"note": outcome.source, "reviewed_at": datetime.now(UTC)})

    def dismiss(self, feedback_id: int, *, principal: Principal = OWNER) -> None:
        """Erase it, and its part in the gap report. A note or a regression made from it stays."""
        entry = self.get(feedback_id, principal=principal)
        with self._parts.library.catalog.writing() as connection:
            feedback.delete_feedback(connection, feedback_id)
            forget_misses(connection, Principal(principal.tenant, entry.user), "feedback", [entry.trace_id])

    def _clean(self, correction: str | None) -> str | None:
        text = storable(correction or "").strip()
        if len(text) > MAX_CORRECTION_CHARACTERS:
            raise UsageError(
                f"The correction has {len(text):,} characters; shorten it to {MAX_CORRECTION_CHARACTERS:,}."
            )
        return mask(text, personal=self._parts.settings.mask_personal) or None


def _subjects_of(answer: Answer | None) -> set[int]:
    """The documents that a correction is most likely about."""
    if answer is None:
        return set()
    nearest = (each.document_id for each in answer.nearest_documents[:1] if each.document_id)
    return cited_document_ids(answer) or set(nearest)
