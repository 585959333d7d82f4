"""What solving a task gives."""

from typing import Literal

from pydantic import BaseModel, Field

Language = Literal["python", "shell", "json", "yaml", "toml"]
CheckName = Literal["syntax", "names", "citations", "rules"]
Status = Literal["approved", "not_approved", "findings_only", "no_findings", "refused"]


class Finding(BaseModel):
    index: int = Field(description="The n by which a solution cites it, from 1.")
    question: str
    text: str = Field(description="Verbatim, but for masks and for instructions aimed at an AI.")
    document_id: int | None
    source: str
    title: str
    section: str = ""
    page: int | None = None


class Check(BaseModel):
    name: CheckName
    passed: bool
    problems: list[str] = []


class Review(BaseModel):
    verdict: Literal["APPROVE", "REVISE"]
    feedback: str = ""


class Round(BaseModel):
    number: int
    model: str
    language: Language | None = Field(description="Null where the coder's reply could not be read.")
    code: str
    citations: list[int] = Field(description="The findings that the code rests on.")
    checks: list[Check]
    review: Review | None = Field(None, description="Null where a check failed, or the reviewer did.")

    @property
    def problems(self) -> list[str]:
        """What the next round must mend."""
        revise = [self.review.feedback] if self.review and self.review.verdict == "REVISE" else []
        return [*(problem for check in self.checks for problem in check.problems), *revise]


class Solution(BaseModel):
    task: str
    status: Status
    reason: str = Field(description="The status in a sentence, with what is needed to get further.")
    findings: list[Finding] = []
    rounds: list[Round] = []
    language: Language | None = None
    code: str | None = Field(
        None, description="The approved code, or else the best round's. It has not been run."
    )
    citations: list[int] = []
    notices: list[str] = []
