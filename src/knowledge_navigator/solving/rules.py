"""The owner's rules for solutions, from a small TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from knowledge_navigator.errors import UsageError
from knowledge_navigator.readers.decoding import decode
from knowledge_navigator.solving.result import Language

MAX_BYTES = 100_000

Texts = list[Annotated[str, Field(pattern=r"\S")]]


class Rule(BaseModel):
    """One with nothing to forbid or require is left to the reviewer."""

    model_config = ConfigDict(extra="forbid")

    says: str
    language: Language | None = None
    forbid: Texts = []
    require: Texts = []


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    rule: list[Rule] = []


def load_rules(file: Path) -> list[Rule]:
    if not file.is_file():
        raise UsageError(f"There is no rules file {file}; check the path.")
    if file.stat().st_size > MAX_BYTES:
        raise UsageError(f"{file} is over {MAX_BYTES // 1000} kB; keep the rules short.")
    try:
        return _File.model_validate(tomllib.loads(decode(file.read_bytes()))).rule
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML ({error}); correct it.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(
            f"{file} has a fault at {fault['loc'][-1]!r} ({fault['msg']}); "
            "each [[rule]] takes `says`, and may take `language` and the lists `forbid` and `require`."
        ) from None
