"""The subset of JSON Schema that hosted providers enforce."""

from collections.abc import Mapping
from typing import Any

_KEPT = {"type", "enum", "const", "description", "$ref"}


def strict_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Every property required and no others allowed; without bounds and defaults, which draw a 400."""
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    strict = {keyword: value for keyword, value in schema.items() if keyword in _KEPT}
    for keyword in ("properties", "$defs"):
        if keyword in schema:
            strict[keyword] = {name: strict_schema(part) for name, part in schema[keyword].items()}
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        strict["anyOf"] = [strict_schema(choice) for choice in choices]
    if "items" in schema:
        strict["items"] = strict_schema(schema["items"])
    if schema.get("type") == "object":
        strict |= {"required": list(schema.get("properties", ())), "additionalProperties": False}
    return strict
