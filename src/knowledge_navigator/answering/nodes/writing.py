"""The nodes that quote an answer and let the gate judge it."""

from collections.abc import Sequence

from knowledge_navigator.answering.drafts import Draft
from knowledge_navigator.answering.quoting.writer import write_quoted
from knowledge_navigator.answering.state import Attempt, Run, State
from knowledge_navigator.grounding.quotes import still_stand

# Below this an answer is shown, but a repair that could better it is tried first.
_GOOD_ENOUGH = 0.45


def write(state: State, run: Run) -> State:
    plan, findings = state["plan"], state["findings"]
    asked, sides = findings[: len(plan.questions)], findings[len(plan.questions) :]
    drafts = [
        write_quoted(each, sides, plan, shape, run) for each, shape in zip(asked, plan.shapes, strict=True)
    ]
    draft = drafts[0] if len(drafts) == 1 else _joined(plan.questions, drafts, run.settings.min_confidence)
    return {"draft": draft, "detail": {"writer": "quoting", "claims": len(draft.claims)}}


def _joined(questions: Sequence[str], drafts: Sequence[Draft], floor: float) -> Draft:
    """Several questions at once: each is answered or declined on its own."""
    good = [draft for draft in drafts if draft.clears(floor) and not draft.readings]
    if not good:
        return max(drafts, key=lambda draft: draft.confidence)
    weakest = min(good, key=lambda draft: draft.confidence)
    claims = {claim.quotes[0].position: claim for draft in good for claim in draft.claims}
    declined = [question for question, draft in zip(questions, drafts, strict=True) if draft not in good]
    return Draft(
        claims=list(claims.values()),
        signals=weakest.signals,
        confidence=weakest.confidence,
        disagreements=[each for draft in good for each in draft.disagreements],
        notices=[
            *(notice for draft in good for notice in draft.notices),
            *(f"No answer was found to this part: {question}" for question in declined),
        ],
    )


def verify(state: State, run: Run) -> State:
    draft = state["draft"]
    if not all(still_stand([*draft.quotes, *(each.quote for each in draft.disagreements)], run.corpus)):
        draft = Draft()
    signals = {name: round(value, 4) for name, value in draft.signals.items()}
    update: State = {
        "shortfall": None,
        "detail": {"confidence": round(draft.confidence, 4), "signals": signals},
    }
    best = state["best"].draft
    floor = run.settings.min_confidence
    if (draft.clears(floor), draft.confidence) > (best.clears(floor), best.confidence) or not best.claims:
        update["best"] = Attempt(draft, state["findings"], state["quality"])
    if not draft.readings and not draft.clears(max(_GOOD_ENOUGH, run.settings.min_confidence)):
        quality = state["quality"]
        update["shortfall"] = "no sentence clearly answers" if quality.adequate else quality.reason
    return update
