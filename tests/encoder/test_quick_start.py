"""What makes a first text quick must not change its vector."""

import random
import shutil

from memctl.encoder.fetching import find_model
from memctl.encoder.model import Encoder
from memctl.encoder.tokenizing import Tokenizers
from memctl.settings import Settings
from tests.helpers import ROOT, run


def test_part_of_the_tokenizer_cuts_a_text_as_all_of_it_does():
    tokenizers, rng = Tokenizers(find_model(Settings().model, "never")), random.Random(0)
    words = [
        *(ROOT / "README.md").read_text().split(),
        "[SEP]",
        "5°C",
        "İstanbul",
        "Größe",
        "x" * 120,
        "設定",
        "a\u200bb",
    ]
    words += [chr(code) for code in (*range(0x260), *range(0x2000, 0x2030))]
    quick = 0
    for _ in range(400):
        text = "".join(word + rng.choice(["", " ", "\n"]) for word in rng.choices(words, k=rng.randint(0, 15)))
        tokenizer = tokenizers.enough_for(text)
        quick += tokenizer is not tokenizers.whole
        assert tokenizer.encode(text).ids == tokenizers.whole.encode(text).ids, ascii(text)
    assert quick > 100 and tokenizers.knows("kettle") and not tokenizers.knows("ketle")


def test_a_damaged_model_is_prepared_again(memory, tmp_path):
    memory.add("Prefers PostgreSQL")
    folder = find_model(Settings().model, "never")
    copy = shutil.copytree(folder, tmp_path / "cache/memctl/models" / folder.name)
    (copy / "model.ort").write_bytes(b"torn")
    assert "PostgreSQL" in run("retrieve", "which database?", env={"XDG_CACHE_HOME": str(tmp_path / "cache")}).stdout


def test_a_text_has_one_vector_however_many_came_before():
    encoder, text = Encoder(find_model(Settings().model, "never")), "The ferry leaves at dawn"
    first = encoder.encode(text)
    for number in range(20):
        encoder.encode(f"Text {number}")
    later = encoder.encode(text)
    assert later is not first and (later.sentence == first.sentence).all() and later.words == first.words
