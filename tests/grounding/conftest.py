import pytest

from knowledge_navigator.models.encoders.roles import Entailment
from knowledge_navigator.settings import Settings


@pytest.fixture(scope="session")
def entailment():
    return Entailment(Settings.model_fields["entailment"].default)
