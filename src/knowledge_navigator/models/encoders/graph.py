"""Building the ONNX graph of a BERT, RoBERTa or DeBERTa encoder from its safetensors.

The graph takes one unpadded sequence. Its inputs and outputs have the names of a Transformers export.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Head = Literal["states", "classifier", "spans", "two_depths"]
Array = NDArray[Any]

EARLY_LAYERS = 4
"""A reranker's upper layers keep little but relevance, so "two_depths" also gives the states from here."""
_MICROSOFT = "com.microsoft"


def build_graph(
    config: Mapping[str, Any], weights: Mapping[str, Array], head: Head, *, weight_bits: int | None
) -> onnx.ModelProto:
    """`weight_bits` is at most 8, or None for float32."""
    graph = _Graph(config, weights, weight_bits)
    states = graph.embeddings()
    layers, early = config["num_hidden_layers"], {}
    for number in range(layers):
        # A classifier reads the first token alone, so its last layer need not compute the others.
        first_only = head == "classifier" and number == layers - 1
        states = graph.layer(states, f"encoder.layer.{number}", first_only=first_only)
        if head == "two_depths" and number + 1 == EARLY_LAYERS:
            early["early_state"] = states
    return graph.finish(graph.head(states, head) | early)


class _Graph:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Array], bits: int | None) -> None:
        self.config, self.bits = config, bits
        family = config["model_type"].removeprefix("xlm-").removesuffix("-v2")
        self.weights = {name.removeprefix(f"{family}."): value for name, value in weights.items()}
        self.is_deberta = family == "deberta"
        self.heads: int = config["num_attention_heads"]
        self.head_size: int = config["hidden_size"] // self.heads
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: dict[str, int] = {}

    def weight(self, name: str) -> Array:
        """With its low-rank adapter merged in, where it has one."""
        weight = self.weights[name].astype(np.float32, copy=False)
        if f"{name}.up" in self.weights:
            weight = weight + self.weight(f"{name}.up") @ self.weight(f"{name}.down")
        return weight

    def input(self, name: str, rank: int = 2) -> str:
        self.inputs[name] = rank
        return name

    def node(self, operator: str, *inputs: str | Array, domain: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def slice(self, value: str, start: int, end: int, *, axis: int) -> str:
        return self.node("Slice", value, np.array([start]), np.array([end]), np.array([axis]))

    def dense(self, value: str, *names: str, exact: bool = False) -> str:
        """Several layers on one input are computed as one product, side by side."""
        matrix = np.concatenate([self.weight(f"{name}.weight") for name in names]).T
        bias = np.concatenate([self.weight(f"{name}.bias") for name in names])
        if exact or self.bits is None:
            return self.node("Add", self.node("MatMul", value, matrix), bias)
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / (2 ** (self.bits - 1) - 1)
        whole = np.rint(matrix / scales).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", value, whole, scales, "", bias, domain=_MICROSOFT)

    def normalise(self, value: str, residual: str | None, name: str) -> str:
        scale, shift = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        total = self.node("Add", value, residual) if residual else value
        return self.node("LayerNormalization", total, scale, shift, epsilon=self.config["layer_norm_eps"])

    def embeddings(self) -> str:
        words = self.weight("embeddings.word_embeddings.weight")
        stored = words.astype(np.float16) if self.bits else words
        total = self.node("Cast", self.node("Gather", stored, self.input("input_ids")), to=TensorProto.FLOAT)
        if self.config.get("position_biased_input", True):
            positions = self.weight("embeddings.position_embeddings.weight")
            total = self.node("Add", total, self.node("Gather", positions, self.input("position_ids")))
        if self.config.get("type_vocab_size"):
            types = self.weight("embeddings.token_type_embeddings.weight")
            total = self.node("Add", total, self.node("Gather", types, self.input("token_type_ids")))
        return self.normalise(total, None, "embeddings")

    def layer(self, states: str, name: str, *, first_only: bool) -> str:
        size, suffix = self.config["hidden_size"], "_proj" if self.is_deberta else ""
        projections = [f"{name}.attention.self.{part}{suffix}" for part in ("query", "key", "value")]
        together = self.dense(states, *projections)
        query, key, value = (self.slice(together, n * size, (n + 1) * size, axis=2) for n in range(3))
        # DeBERTa sums three kinds of score, and scales them accordingly.
        scale = (self.head_size * (3 if self.is_deberta else 1)) ** -0.5
        bias = self.relative_bias(query, key, projections, scale) if self.is_deberta else None
        if first_only:
            states, query = self.slice(states, 0, 1, axis=1), self.slice(query, 0, 1, axis=1)
            bias = bias and self.slice(bias, 0, 1, axis=2)
        inputs = (query, key, value, "", "", bias) if bias else (query, key, value)
        mixed = self.node("MultiHeadAttention", *inputs, domain=_MICROSOFT, num_heads=self.heads, scale=scale)
        output = f"{name}.attention.output"
        states = self.normalise(self.dense(mixed, f"{output}.dense"), states, output)
        wide = self.node("Gelu", self.dense(states, f"{name}.intermediate.dense"), domain=_MICROSOFT)
        return self.normalise(self.dense(wide, f"{name}.output.dense"), states, f"{name}.output")

    def relative_bias(self, query: str, key: str, projections: list[str], scale: float) -> str:
        """DeBERTa's content-to-position and position-to-content scores."""
        table = self.weight("encoder.rel_embeddings.weight")
        centred = table - table.mean(axis=1, keepdims=True)
        table = centred / np.sqrt(centred.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        table = table * self.weight("encoder.LayerNorm.weight") + self.weight("encoder.LayerNorm.bias")

        def against_positions(content: str, projection: str, rows: str) -> str:
            unadapted = self.weights[f"{projection}.weight"]  # adapters are trained on the content alone
            positions = table @ unadapted.T + self.weight(f"{projection}.bias")
            by_head = (scale * positions).reshape(-1, self.heads, self.head_size).swapaxes(0, 1)
            used = self.node("Gather", by_head.astype(np.float32), self.input(rows, rank=1), axis=1)
            split = self.node("Reshape", content, np.array([1, -1, self.heads, self.head_size]))
            by_token = self.node("Transpose", split, perm=[0, 2, 1, 3])
            return self.skew(self.node("FusedMatMul", by_token, used, domain=_MICROSOFT, transB=1))

        from_keys = against_positions(key, projections[0], "rising_rows")
        return self.node(
            "Add",
            against_positions(query, projections[1], "falling_rows"),
            self.node("Transpose", from_keys, perm=[0, 1, 3, 2]),
        )

    def skew(self, by_distance: str) -> str:
        """From a score for each distance to one for each other token.

        Rows read one place shorter shift each against the last, which is many times faster than gathering.
        """
        flat = self.node("Reshape", by_distance, np.array([1, self.heads, -1]))
        shifted = self.node("Slice", flat, self.input("last_token", rank=1), np.array([-1]), np.array([2]))
        rows = self.node("Reshape", shifted, self.input("skewed_shape", rank=1))
        return self.node("Slice", rows, np.array([0]), self.input("length", rank=1), np.array([3]))

    def head(self, states: str, head: Head) -> dict[str, str]:
        """Heads stay in float32: they are tiny, and their errors would reach the scores undamped."""
        if head in ("states", "two_depths"):
            return {"last_hidden_state": states}
        if head == "spans":
            both = self.dense(states, "qa_outputs", exact=True)
            start, end = (self.node("Gather", both, np.array(n), axis=2) for n in range(2))
            axis = np.array([1, -1])
            return {
                "start_logits": self.node("Reshape", start, axis),
                "end_logits": self.node("Reshape", end, axis),
            }
        is_roberta = "classifier.out_proj.weight" in self.weights
        pooler, last = (
            ("classifier.dense", "classifier.out_proj") if is_roberta else ("pooler.dense", "classifier")
        )
        pooled = self.dense(self.node("Reshape", states, np.array([1, -1])), pooler, exact=True)
        active = (
            self.node("Gelu", pooled, domain=_MICROSOFT) if self.is_deberta else self.node("Tanh", pooled)
        )
        return {"logits": self.dense(active, last, exact=True)}

    def finish(self, outputs: Mapping[str, str]) -> onnx.ModelProto:
        self.nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info(n, TensorProto.INT64, [None] * r) for n, r in self.inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)
