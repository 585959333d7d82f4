"""Write .env.example from the settings' own descriptions. A test checks that it is current."""

from pathlib import Path

from knowledge_navigator.settings import Settings

FILE = Path(__file__).parents[1] / ".env.example"


def example() -> str:
    lines = ["# Copy this file to .env and uncomment what you change. The values are the defaults.", ""]
    for name, field in sorted(Settings.model_fields.items()):
        variables = [str(each) for each in getattr(field.validation_alias, "choices", [])]
        first, *others = variables or [f"NAVIGATOR_{name.upper()}"]
        default = "" if field.default_factory or field.default is None else field.default
        shown = ",".join(map(str, default)) if isinstance(default, tuple | list) else str(default)
        also = f" Also read from {' or '.join(others)}." if others else ""
        lines += [
            f"# {field.description}{also}",
            f"# {first}={shown.lower() if isinstance(default, bool) else shown}",
            "",
        ]
    return "\n".join(lines)


if __name__ == "__main__":
    FILE.write_text(example(), "utf-8")
