"""DeBERTa with low-rank adapters, in PyTorch.

It computes what the product's graph does. The positions are projected once, without the adapters;
Transformers' own DeBERTa projects all 512 for every sequence, which a CPU cannot spare.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from knowledge_navigator.models.encoders.hub import SAFETENSORS
from knowledge_navigator.models.encoders.runtime import Encoder, relative_rows

_PROJECTIONS = tuple(f"attention.self.{part}_proj" for part in ("query", "key", "value"))
_DENSE = (*_PROJECTIONS, "attention.output.dense", "intermediate.dense", "output.dense")


class Network:
    def __init__(self, base: str, *, rank: int, frozen_layers: int) -> None:
        self.encoder = Encoder(base, "states")
        self.config = self.encoder.config
        stored = load_file(self.encoder.folder / SAFETENSORS)
        self.base = {name.removeprefix("deberta."): value.float() for name, value in stored.items()}
        self.tuned: dict[str, Tensor] = {}
        """Everything that is trained, under the names by which the product's graph takes it."""
        self._layers = [f"encoder.layer.{layer}" for layer in range(self.config["num_hidden_layers"])]
        table = self._normalise(self.base["encoder.rel_embeddings.weight"], "encoder")
        self._positions = {
            name: [self._project(table, name, part) for part in (0, 1)] for name in self._layers
        }
        for name in (f"{layer}.{part}.weight" for layer in self._layers[frozen_layers:] for part in _DENSE):
            outputs, inputs = self.base[name].shape
            self.add(f"{name}.down", torch.randn(rank, inputs) / inputs**0.5)
            self.add(f"{name}.up", torch.zeros(outputs, rank))

    def add(self, name: str, start: Tensor) -> None:
        self.tuned[name] = start.clone().requires_grad_()

    def save(self, file: Path) -> None:
        save_file({name: value.detach().half() for name, value in self.tuned.items()}, file)

    def dense(self, values: Tensor, name: str) -> Tensor:
        weights = self.tuned if f"{name}.weight" in self.tuned else self.base
        result = functional.linear(values, weights[f"{name}.weight"], weights[f"{name}.bias"])
        if (up := self.tuned.get(f"{name}.weight.up")) is not None:
            result.addmm_(values @ self.tuned[f"{name}.weight.down"].T, up.T)
        return result

    def states(self, ids: Sequence[int]) -> Tensor:
        states = self._normalise(self.base["embeddings.word_embeddings.weight"][list(ids)], "embeddings")
        rows = torch.from_numpy(relative_rows(len(ids), self.config["position_buckets"], self.encoder.window))
        for name in self._layers:
            mixed = self.dense(self._attend(states, rows, name), f"{name}.attention.output.dense")
            states = self._normalise(states + mixed, f"{name}.attention.output")
            wide = functional.gelu(self.dense(states, f"{name}.intermediate.dense"))
            states = self._normalise(states + self.dense(wide, f"{name}.output.dense"), f"{name}.output")
        return states

    def _normalise(self, values: Tensor, name: str) -> Tensor:
        scale, shift = self.base[f"{name}.LayerNorm.weight"], self.base[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(values, scale.shape, scale, shift, self.config["layer_norm_eps"])

    def _project(self, values: Tensor, layer: str, part: int) -> Tensor:
        projected = self.dense(values, f"{layer}.{_PROJECTIONS[part]}")
        return projected.unflatten(1, (self.config["num_attention_heads"], -1)).transpose(0, 1)

    def _attend(self, states: Tensor, rows: Tensor, layer: str) -> Tensor:
        query, key, value = (self._project(states, layer, part) for part in range(3))
        as_queries, as_keys = self._positions[layer]
        relative = _skew(query @ as_keys[:, rows.flip(0)].mT) + _skew(key @ as_queries[:, rows].mT).mT
        scale = (3 * query.shape[-1]) ** -0.5
        weights = torch.baddbmm(relative, query, key.mT, alpha=scale, beta=scale).softmax(-1)
        return (weights @ value).transpose(0, 1).flatten(1)


def _skew(by_distance: Tensor) -> Tensor:
    length = by_distance.shape[1]
    return by_distance.flatten(1)[:, length - 1 : -1].unflatten(1, (length, -1))[:, :, :length]
