"""Loads the encoder as quickly as can be."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from memctl.processes import in_background

if TYPE_CHECKING:
    from memctl.encoder.model import Encoder

_MAX_TOKENS = 160


def _load_tokenizer(folder: Path) -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
    return tokenizer.compile()


@cache
def load_encoder(folder: Path) -> "Encoder":
    # The tokenizer is built outside the interpreter, in about the time that importing the runtime takes.
    tokenizer = in_background(lambda: _load_tokenizer(folder))
    from memctl.encoder.model import Encoder

    return Encoder(folder, tokenizer(None))
