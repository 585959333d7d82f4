"""Downloads the models while an image is built, and compiles them for any processor that may run it.

The width of their weights depends on the processor, and a running image cannot write to its cache.
"""

from tempfile import TemporaryDirectory
from unittest.mock import patch

from knowledge_navigator.cli import build_app
from knowledge_navigator.models.encoders import compiled

for bits in (7, 8):
    with (
        TemporaryDirectory() as home,
        patch.dict("os.environ", NAVIGATOR_HOME=home),
        patch.object(compiled, "weight_bits", return_value=bits),
    ):
        build_app()(["models", "pull"], standalone_mode=False)
