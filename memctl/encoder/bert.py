"""Runs a BERT encoder straight from its published weights, for a model that has no ONNX graph."""

import json
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memctl.errors import MemctlError

Floats = NDArray[np.float32]
_HEADER_LENGTH_BYTES = 8


def _map_weights(path: Path) -> dict[str, Floats]:
    """Mapped rather than read: most of the file is the vectors of tokens that a text does not have."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(_HEADER_LENGTH_BYTES), "little")))
        data = np.asarray(np.memmap(file, np.uint8, "r", offset=file.tell()))
    weights = {}
    for name, tensor in header.items():
        if tensor.get("dtype") == "F32":
            start, end = tensor["data_offsets"]
            weights[name] = data[start:end].view("<f4").reshape(tensor["shape"])
    return weights


class Bert:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_text("utf-8"))
        self._weights = _map_weights(folder / "model.safetensors")
        is_bert = (self._config.get("model_type"), self._config.get("hidden_act")) == ("bert", "gelu")
        if not is_bert or "embeddings.word_embeddings.weight" not in self._weights:
            raise MemctlError("it has no ONNX graph, and is no BERT encoder with 32-bit weights")

    def __call__(self, ids: list[int]) -> Floats:
        """A vector for each token."""
        weights = self._weights
        states = weights["embeddings.word_embeddings.weight"][ids]
        states += weights["embeddings.position_embeddings.weight"][: len(ids)]
        states += weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised("embeddings", states)
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._dense(f"{layer}.attention.output.dense", self._attention(layer, states))
            states = self._normalised(f"{layer}.attention.output", states + attended)
            inner = _gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._normalised(f"{layer}.output", states + self._dense(f"{layer}.output.dense", inner))
        return states

    def _attention(self, layer: str, states: Floats) -> Floats:
        def by_head(part: str) -> Floats:
            vectors = self._dense(f"{layer}.attention.self.{part}", states)
            return vectors.reshape(len(states), self._config["num_attention_heads"], -1).swapaxes(0, 1)

        queries = by_head("query")
        scores = queries @ by_head("key").swapaxes(1, 2) / math.sqrt(queries.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Floats = shares / shares.sum(axis=-1, keepdims=True) @ by_head("value")
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _dense(self, name: str, states: Floats) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalised(self, name: str, states: Floats) -> Floats:
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        scaled: Floats = (states - states.mean(axis=-1, keepdims=True)) / spread
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: Floats) -> Floats:
    """The usual approximation, since numpy has no error function."""
    result: Floats = x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return result
