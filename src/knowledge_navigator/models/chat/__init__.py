"""Language models behind one protocol."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knowledge_navigator.models.chat.protocol import ChatModel
    from knowledge_navigator.settings import Settings


def open_chat_model(name: str, settings: "Settings") -> "ChatModel":
    """The model called `provider/model`. Nothing is contacted, and no key is needed, until it is used."""
    from knowledge_navigator.models.chat.anthropic import AnthropicChat
    from knowledge_navigator.models.chat.ollama import OllamaChat
    from knowledge_navigator.models.chat.openai import OpenAiChat
    from knowledge_navigator.models.chat.service import ModelService

    service = ModelService(name, settings)
    dialects: dict[str, type[OllamaChat | OpenAiChat | AnthropicChat]] = {
        "ollama": OllamaChat,
        "openai": OpenAiChat,
        "anthropic": AnthropicChat,
    }
    return dialects[service.provider.dialect](service, settings)
