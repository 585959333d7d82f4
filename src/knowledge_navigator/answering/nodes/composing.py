"""The nodes that run when a language model is configured: compose, gate, critic, rewrite and choose.

Until `choose`, `state["best"]` stays the quoted attempt, which every failure falls back to.
"""

from dataclasses import replace

from knowledge_navigator.answering.drafts import Draft
from knowledge_navigator.answering.nodes.finishing import is_showable
from knowledge_navigator.answering.plan import Shape
from knowledge_navigator.answering.prose import critic as critique
from knowledge_navigator.answering.prose import prompts
from knowledge_navigator.answering.prose.drafting import rejection, to_the_point, written_draft
from knowledge_navigator.answering.prose.evidence import is_survey, select_excerpts, subject_of
from knowledge_navigator.answering.prose.gate import pass_gate
from knowledge_navigator.answering.prose.models import escalation_reason
from knowledge_navigator.answering.prose.surveying import MANY_DOCUMENTS, by_document, map_and_reduce
from knowledge_navigator.answering.prose.writer import has_time, propose
from knowledge_navigator.answering.state import Attempt, Findings, Refusal, Run, Setback, State
from knowledge_navigator.domain.answer import LABEL_FLOORS, Correction
from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.errors import ModelError
from knowledge_navigator.grounding.passages import heading_of
from knowledge_navigator.grounding.quotes import still_stand
from knowledge_navigator.models.chat.structured import BadReplyError

STRICTER, REWRITE = "stricter", "rewrite"
_RELEVANT = 0.1


def wants_prose(state: State, run: Run) -> bool:
    """Code is better copied than reworded, and the gate reads only English."""
    if run.models.writer is None or "best" not in state:
        return False
    draft, _, quality = state["best"]
    is_promising = quality.adequate or (is_survey(state["plan"]) and quality.max_score >= _RELEVANT)
    is_copied = "keywords_only" in draft.signals or any(q.kind is BlockKind.CODE for q in draft.quotes)
    return not draft.readings and not is_copied and (is_promising or is_showable(state, run))


def may_repair(state: State, run: Run) -> bool:
    return len(state.get("corrections", [])) < run.settings.max_repairs and has_time(run)


def wants_stricter(state: State, run: Run) -> bool:
    setback = state["setback"]
    is_first = all(correction.kind != STRICTER for correction in state.get("corrections", []))
    return (
        setback is not None
        and setback.kind in ("bad_reply", "rejected")
        and is_first
        and may_repair(state, run)
    )


def wants_rewrite(state: State, run: Run) -> bool:
    """Not after a model that failed, nor once another attempt has come to the same words."""
    *earlier, last = ([claim.text for claim in each.draft.claims] for each in state["judged"])
    scores = state["judged"][-1].draft.scores
    is_weak = bool(
        state["shortfall"] and scores and scores.evaluation_mode == "real" and not state.get("setback")
    )
    return is_weak and last not in earlier and run.strategy == "agentic" and may_repair(state, run)


def _findings(state: State, run: Run) -> list[Findings]:
    return [
        subject_of(each, run) for each in (state["findings"] if "judged" in state else state["best"].findings)
    ]


def compose(state: State, run: Run) -> State:
    plan, corrections = state["plan"], state.get("corrections", [])
    notes = [prompts.STEPS] if plan.shape is Shape.PROCEDURE else []
    if plan.shape is Shape.FACT and plan.query_type != "MULTI_HOP" and not is_survey(plan):
        notes.append(prompts.ONE_FACT)
    if setback := state.get("setback"):
        score = state["best"].quality.max_score
        stricter = Correction(
            kind=STRICTER, reason=setback.reason, query=state["resolved"], score_before=score
        )
        corrections = [*corrections, stricter]
        notes.append(prompts.STRICTER)
    elif "judged" in state:
        reason = next(each.reason for each in reversed(corrections) if each.kind == REWRITE)
        notes.append(prompts.AFTER_CRITIC.format(reason=reason))
    excerpts = select_excerpts(state["best"].draft, _findings(state, run), plan, run)
    groups = by_document(excerpts)
    is_mapped = is_survey(plan) and len(groups) >= MANY_DOCUMENTS
    escalated = (
        escalation_reason(plan, is_repair=bool(setback) or "judged" in state) if run.models.larger else None
    )
    notices: list[str] = []
    setback = Setback("no_answer", "no passage could be shown to it")
    for model in filter(
        None, (run.models.larger if escalated else None, run.models.writer) if excerpts else ()
    ):
        try:
            if is_mapped:
                proposal = map_and_reduce(model, state["resolved"], groups, run, notes=notes)
            else:
                proposal = propose(model, state["resolved"], excerpts, run, notes=notes)
        except ModelError as error:
            setback = Setback("bad_reply" if isinstance(error, BadReplyError) else "failed", str(error))
            if model is not run.models.writer:
                notices.append(f"The larger model did not write this answer. {error}")
            continue
        detail = {
            "model": model.name,
            "escalated": escalated if model is run.models.larger else None,
            "mapped_documents": len(groups) if is_mapped else 0,
            "passages": len(proposal.excerpts),
            "cut_tokens": proposal.cut_tokens,
            "input_tokens": proposal.input_tokens,
            "output_tokens": proposal.output_tokens,
            "claims": len(proposal.claims),
        }
        return {
            "proposal": proposal,
            "setback": None,
            "corrections": corrections,
            "notices": notices,
            "detail": detail,
        }
    return _set_back(setback) | {"corrections": corrections}


def _set_back(setback: Setback, **detail: object) -> State:
    return {"setback": setback, "shortfall": setback.reason, "detail": {"reason": setback.reason, **detail}}


def gate(state: State, run: Run) -> State:
    proposal, plan, findings = state["proposal"], state["plan"], _findings(state, run)
    if not proposal.claims and not proposal.verdict:
        return _set_back(Setback("no_answer", "it found no answer in the passages"))
    gated = pass_gate(proposal, run)
    repointed = sum(claim.verdict == "repointed" for claim in gated.kept)
    detail = {"kept": len(gated.kept), "repointed": repointed, "stripped": gated.stripped}
    # An unsure quotation is no yardstick for the model's answer.
    quoted = state["best"].draft if is_showable(state, run) else Draft()
    fault = rejection(gated, proposal.verdict, quoted, plan) if proposal.claims else "it gave no reason"
    if fault:
        return _set_back(Setback("rejected", fault), **detail)
    draft = written_draft(to_the_point(gated, quoted, plan), state["best"].draft, findings[0], plan, run)
    if not draft.clears(run.settings.min_confidence):
        return _set_back(Setback("no_answer", "it did not clearly answer the question"), **detail)
    return {"written": Attempt(draft, findings, state["best"].quality), "shortfall": None, "detail": detail}


def critic(state: State, run: Run) -> State:
    """Scores the written attempt, or the quoted one where there is none."""
    is_written = "written" in state and not state["setback"]
    attempt = state["written"] if is_written else state["best"]
    model, notices = run.models.critic, []
    if model is None:
        scores = critique.score_by_encoders(attempt.draft, attempt.findings[0].query, run)
    else:
        try:
            scores = critique.score_by_model(model, attempt.draft, state["resolved"], run)
        except ModelError as error:
            scores = critique.failed_scores(model)
            notices.append(f"The critic could not score this answer. {error}")
    judged = attempt._replace(draft=replace(attempt.draft, scores=scores))
    judged.draft.notices = [*attempt.draft.notices, *notices]
    for correction in [each for each in state.get("corrections", []) if each.kind == REWRITE][-1:]:
        correction.score_after = scores.composite_score
    return {
        "judged": [*state.get("judged", []), judged],
        "shortfall": critique.weakness(scores, run.settings),
        "detail": scores.model_dump(),
    }


def rewrite(state: State, run: Run) -> State:
    """The new wording steers the search. The question stays, so that no model can change what is answered."""
    draft, findings, _ = state["judged"][-1]
    corrections = state.get("corrections", [])
    tried = [each.query for each in corrections if each.kind == REWRITE]
    model = run.models.writer or run.models.critic
    assert model is not None and draft.scores is not None
    try:
        wording, by = critique.reword(model, state["resolved"], tried, run), model.name
    except ModelError:
        wording = ""
    if not wording:
        wording, by = f"{state['resolved']} {heading_of(draft.quotes[0].passage)}", "headings"
    correction = Correction(
        kind=REWRITE,
        reason=state["shortfall"] or "",
        query=wording,
        score_before=draft.scores.composite_score,
        scores=draft.scores,
    )
    return {
        "queries": [
            replace(each.query, context=f"{state['context']} {wording}".strip()) for each in findings
        ],
        "corrections": [*corrections, correction],
        "setback": None,
        "shortfall": None,
        "detail": {"query": wording, "by": by},
    }


def choose(state: State, run: Run) -> State:
    """The best attempt that passed the gate. A document may have gone while a model was writing."""
    quoted, setback = state["best"], state.get("setback")
    ranked = sorted(state.get("judged", []), key=lambda attempt: _merit(attempt.draft, run), reverse=True)
    standing = (each for each in [*ranked, quoted] if _stands(each.draft, run))
    best = next(standing, quoted._replace(draft=Draft()))
    draft = replace(best.draft, notices=list(best.draft.notices))
    is_written = any(claim.verdict != "quoted" for claim in draft.claims)
    update: State = {
        "best": best._replace(draft=draft),
        "detail": {"writer": "model" if is_written else "quoting"},
    }
    if draft.scores and (weakness := critique.weakness(draft.scores, run.settings)):
        draft.confidence = max(_a_label_lower(draft.confidence), run.settings.min_confidence)
        draft.notices.append(f"This is the best attempt, but {weakness}.")
        update["is_provisional"] = True
    if setback and not is_written:
        is_fault = setback.kind in ("failed", "bad_reply")
        cause = setback.reason if is_fault else f"The model's answer was not used: {setback.reason}."
        draft.notices.append(f"{cause} The documents are quoted instead.")
        if is_fault:
            update["is_provisional"] = True
        if not is_showable(update, run):
            update["notices"] = [cause]
            if setback.kind == "rejected":
                update["refusal"] = Refusal(
                    "unverifiable", "No answer could be checked against the documents."
                )
    return update


def _stands(draft: Draft, run: Run) -> bool:
    return all(still_stand([*draft.quotes, *(other.quote for other in draft.disagreements)], run.corpus))


def _merit(draft: Draft, run: Run) -> tuple[bool, float]:
    assert draft.scores is not None
    return critique.weakness(draft.scores, run.settings) is None, draft.scores.composite_score


def _a_label_lower(confidence: float) -> float:
    """Just under its own label's floor, and never above UNCERTAIN."""
    floors = [floor for floor in LABEL_FLOORS.values() if floor <= min(confidence, LABEL_FLOORS["PROBABLE"])]
    return max(floors) - 0.01 if floors else confidence
