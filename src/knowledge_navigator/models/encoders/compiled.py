"""The cache of graphs built from safetensors."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from knowledge_navigator.errors import ModelError
from knowledge_navigator.models.encoders.hub import PINNED_REVISIONS

if TYPE_CHECKING:
    from knowledge_navigator.models.encoders.graph import Head

GRAPH_VERSION = 2
ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "deberta-v2")
WEIGHT_BITS = 7
"""An x86 processor without VNNI sums pairs of 8-bit products in 16 bits, which saturate.

Others could take 8 bits, but would then answer differently, and confidence is fitted to one set of weights.
"""


def compiled_graph(
    name: str, weights: Path, config: Mapping[str, Any], head: "Head", adapter: Path | None, *, int8: bool
) -> Path:
    bits = WEIGHT_BITS if int8 else None
    state = weights.stat()
    # A pinned model's path is a hash of its content, and an image's layers do not keep exact file times.
    changed = 0 if name in PINNED_REVISIONS else state.st_mtime_ns
    tuning = adapter and hashlib.sha256(adapter.read_bytes()).hexdigest()
    identity = f"{weights.resolve()} {state.st_size} {changed} {head} {bits} {tuning} {GRAPH_VERSION}"
    cache = platformdirs.user_cache_path("knowledge-navigator") / "graphs"
    graph = cache / hashlib.sha256(identity.encode()).hexdigest()[:24] / "model.onnx"
    if not graph.is_file():
        try:
            _build(name, weights, adapter, config, head, bits, graph)
        except OSError as error:
            raise ModelError(
                f"Cannot prepare {name} in {cache} ({error.strerror}); make room there."
            ) from None
    return graph


def _build(
    name: str,
    weights: Path,
    adapter: Path | None,
    config: Mapping[str, Any],
    head: "Head",
    bits: int | None,
    graph: Path,
) -> None:
    import onnx
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from knowledge_navigator.models.encoders.graph import build_graph

    if config.get("model_type") not in ARCHITECTURES or config.get("hidden_act") != "gelu":
        raise ModelError(
            f"{name} is a {config.get('model_type')} model; use a BERT, RoBERTa or DeBERTa model, "
            "or one that ships an ONNX file."
        )
    try:
        tuning = load_file(adapter) if adapter else {}
        model = build_graph(config, load_file(weights) | tuning, head, weight_bits=bits)
    except KeyError as missing:
        raise ModelError(f"{name} lacks the weights {missing} that its role needs; choose another.") from None
    except ValueError:
        if adapter is None:
            raise
        raise ModelError(
            f"{name} is not the model that {adapter.name} was tuned on; correct the setting."
        ) from None
    except (SafetensorError, TypeError) as error:
        raise ModelError(f"Cannot read {weights} ({error}); delete it and download it again.") from None
    graph.parent.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=graph.parent.parent))
    try:
        # Weights in a file of their own are mapped instead of parsed, which shortens a cold start.
        onnx.save_model(
            model, os.fspath(scratch / graph.name), save_as_external_data=True, location="weights"
        )
        scratch.rename(graph.parent)
    except OSError:
        if not graph.is_file():  # else another process was first
            raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
