"""A later release, as far as migrations go."""

import shutil
from contextlib import contextmanager
from unittest.mock import patch

from alembic.script import ScriptDirectory

from knowledge_navigator.storage import migrations

SCRIPT = """from alembic import op
revision, down_revision = {revision!r}, {earlier!r}
def upgrade():
    for statement in {statements!r}:
        op.execute(statement)
"""


@contextmanager
def with_revisions(scratch, *revisions):
    """Each is a list of SQL statements. They are numbered from 9001."""
    scripts = shutil.copytree(migrations.SCRIPTS, scratch / "migrations")
    earlier = tuple(ScriptDirectory(str(scripts)).get_heads())
    for number, statements in enumerate(revisions, 9001):
        text = SCRIPT.format(revision=str(number), earlier=earlier, statements=statements)
        (scripts / "versions" / f"{number}_later.py").write_text(text)
        earlier = str(number)
    with patch.object(migrations, "SCRIPTS", scripts):
        yield
