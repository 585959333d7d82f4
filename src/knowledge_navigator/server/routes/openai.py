"""The library as a model, for OpenAI clients."""

import time
import uuid
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from fastapi import Request as HttpRequest
from pydantic import BaseModel, ConfigDict, Field
from sse_starlette import EventSourceResponse

from knowledge_navigator.answering.footnotes import SOURCES_HEADING, with_sources
from knowledge_navigator.domain.answer import Answer, Citation, Turn
from knowledge_navigator.domain.principal import Principal
from knowledge_navigator.navigator.request import Request
from knowledge_navigator.server.access import Asker, Reader
from knowledge_navigator.server.auditing import note_arguments, noted
from knowledge_navigator.server.errors import HttpError
from knowledge_navigator.server.fields import MAX_TURN_CHARACTERS, MAX_TURNS, Name, Sources
from knowledge_navigator.server.service import Served
from knowledge_navigator.server.streams import EVENT_STREAM, Answering, Event, event_stream, tokens_of

router = APIRouter(tags=["OpenAI clients"])

MODEL = "navigator"
MAX_MESSAGES = 10_000

Content = Annotated[str, Field(max_length=MAX_TURN_CHARACTERS)]


class ContentPart(BaseModel):
    text: Content | None = Field(None, description="Parts of other types are passed over.")


class Message(BaseModel):
    role: Name = Field(description="Only `user` and `assistant` are read: a system prompt changes nothing.")
    content: Content | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.text)
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = False


class CompletionRequest(BaseModel):
    """Sampling options are accepted and have no effect."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"model": MODEL, "messages": [{"role": "user", "content": "How long do refunds take?"}]}
            ]
        }
    )

    model: Name = MODEL
    messages: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES)
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    sources: Sources = []

    def by(self, principal: Principal) -> Request:
        _check_model(self.model)
        turns = [
            Turn(role="user", content=message.text)
            if message.role == "user"
            else Turn(role="assistant", content=message.text.partition(SOURCES_HEADING)[0])
            for message in self.messages
            if message.role in ("user", "assistant")
        ]
        if not turns or turns[-1].role != "user":
            raise HttpError(422, "The last message must be the user's question.")
        history = turns[-MAX_TURNS:-1]
        return Request(query=turns[-1].content, history=history, sources=self.sources, principal=principal)


class Reply(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str = Field(description="The answer, and then its sources.")


class Choice(BaseModel):
    index: int = 0
    message: Reply
    finish_reason: Literal["stop"] = "stop"


class Usage(BaseModel):
    """Always 0: nothing is billed by the token."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0


class Grounds(BaseModel):
    """The Answer's fields that a completion, or a stream's last choice, carries besides."""

    citations: list[Citation]
    abstained: bool
    confidence: float
    trace_id: str
    not_sure: bool = False
    closest: list[Citation] = []


class Completion(Grounds):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: Usage = Usage()


class Model(BaseModel):
    id: str = MODEL
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "knowledge-navigator"


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


@router.get("/v1/models")
async def list_models(_: Reader) -> Models:
    return Models(data=[Model()])


@router.get("/v1/models/{model}")
async def get_model(model: str, _: Reader) -> Model:
    _check_model(model)
    return Model()


@router.post("/v1/chat/completions", response_model=Completion, responses=EVENT_STREAM["responses"])
async def complete_chat(
    body: CompletionRequest, caller: Asker, service: Served, http: HttpRequest
) -> Completion | EventSourceResponse:
    """The last message is the question, and those before it are its history."""
    header: dict[str, Any] = {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "created": int(time.time()),
        "model": MODEL,
    }
    request = body.by(caller)
    note_arguments(http, {"query": request.query})
    if not body.stream:
        answer = noted(http, (await service.ask(http, request))["answer"])
        return Completion(
            **header, **_grounds(answer), choices=[Choice(message=Reply(content=with_sources(answer)))]
        )
    answering = Answering(service, request)
    header["object"] = "chat.completion.chunk"

    def chunk(delta: dict[str, str], finish_reason: str | None = None) -> dict[str, Any]:
        return {**header, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    async def events() -> AsyncIterator[Event]:
        yield chunk({"role": "assistant", "content": ""})
        answer = noted(http, await answering.answer())
        for token in tokens_of(with_sources(answer)):
            yield chunk({"content": token})
        yield chunk({}, "stop") | _grounds(answer)
        if body.stream_options and body.stream_options.include_usage:
            yield {**header, "choices": [], "usage": Usage()}
        yield "[DONE]"

    return event_stream(events(), on_leave=answering.cancel)


def _grounds(answer: Answer) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in Grounds.model_fields}


def _check_model(name: str) -> None:
    if name != MODEL:
        raise HttpError(404, f"There is no model {name!r}; ask for {MODEL!r}.", code="model_not_found")
