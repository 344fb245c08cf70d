import base64
from pathlib import Path

import pytest
import tiktoken

from memctl.cache import vocabulary
from memctl.text import tokens
from tests.helpers import unrelated_facts


def test_the_estimate_is_cautious():
    if vocabulary.vocabulary() is None:
        pytest.skip("tiktoken's vocabulary is not in TIKTOKEN_CACHE_DIR")
    samples = [
        "Avoid std::vec",
        "发布前先运行pytest清理缓存",
        "Развёртывание идёт по вторникам",
        *unrelated_facts(20),
        base64.b64encode(bytes(range(90))).decode(),
        Path(__file__).read_text(),
    ]
    for text in samples:
        assert (
            tokens.estimate(text)
            >= vocabulary.count_tokens(text)
            == len(tiktoken.get_encoding("cl100k_base").encode(text))
        )
