"""How long what people ask is kept."""

from pydantic import BaseModel, Field

MAX_DAYS = 36_500


class LearningSettings(BaseModel):
    trace_days: float = Field(
        30, ge=0, le=MAX_DAYS, description="Days for which traces and conversations are kept; 0 keeps none."
    )
    gap_days: float = Field(
        365, ge=0, le=MAX_DAYS, description="Days for which an unanswered question counts; 0 keeps none."
    )
