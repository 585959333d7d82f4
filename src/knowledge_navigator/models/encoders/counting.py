"""Counting tokens, which chunking does for every text of an import."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

CHARACTERS_REMEMBERED = 2_000_000


class TokenCounter:
    """BERT's tokens never span a space, so each word is counted once, which takes a fifth of the time."""

    def __init__(self, tokenizer: "Tokenizer") -> None:
        from tokenizers import normalizers, pre_tokenizers

        self._tokenizer = tokenizer
        self._counts_words = (
            isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
            and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
            and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
        )
        self._known: dict[str, int] = {}
        self._characters = 0

    def __call__(self, texts: Sequence[str]) -> list[int]:
        if not self._counts_words:
            return self._count(list(texts))
        if self._characters > CHARACTERS_REMEMBERED:
            self._known, self._characters = {}, 0  # not cleared, since another thread may be reading it
        known = self._known
        # `split()` would also split at control characters, which the tokenizer drops.
        words = [text.replace("\n", " ").split(" ") for text in texts]
        if new := list(set(chain.from_iterable(words)).difference(known)):
            known.update(dict(zip(new, self._count(new), strict=True)))
            self._characters += sum(map(len, new))
        return [sum(map(known.__getitem__, each)) for each in words]

    def _count(self, texts: list[str]) -> list[int]:
        return list(map(len, self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)))
