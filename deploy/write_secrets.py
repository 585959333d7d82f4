"""Adds the secrets that compose.yaml needs to `.env` in the current folder. Those it has are kept."""

import re
import secrets
from pathlib import Path

NAMES = ("TEAM_API_KEY", "TEAM_DATABASE_PASSWORD", "TEAM_VALKEY_PASSWORD")

file = Path(".env")
file.touch()
file.chmod(0o600)
text = file.read_text("utf-8-sig")
if missing := [name for name in NAMES if not re.search(rf"^(?:export )?{name} *= *\S", text, re.MULTILINE)]:
    with file.open("a", encoding="utf-8") as end:
        end.writelines(["\n", *(f"{name}={secrets.token_hex(32)}\n" for name in missing)])
print("The key to sign in with is TEAM_API_KEY in .env.")
