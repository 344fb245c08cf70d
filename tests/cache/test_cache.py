"""The cache follows the files, and can be lost."""

import shutil
import time
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from memctl import Memory
from memctl.cache import vectors
from tests.helpers import is_clean, run, texts, unrelated_facts, write_topic


def test_hand_edits_show_at_once(memory, store):
    for port in (8443, 9443, 7443):
        path = write_topic(store, "ports", f"Staging uses port {port}")
        assert texts(memory.retrieve("staging port")) == [f"Staging uses port {port}"]
    path.unlink()
    assert memory.retrieve("staging port") == []


def test_a_damaged_or_deleted_cache_is_rebuilt(memory, store):
    run("add", "Staging uses port 8443")
    for path in (store / ".meta/cache").glob("*.sqlite"):
        path.write_bytes(b"junk" * 5000)
    assert "8443" in run("retrieve", "staging").stdout
    assert memory.retrieve("staging")
    shutil.rmtree(store / ".meta/cache")
    assert memory.retrieve("staging") and is_clean(store)


def test_vectors_catch_up_in_the_background(memory, store):
    write_topic(store, "things", *(f"{fact}, says report {n}" for n in range(3) for fact in unrelated_facts(100)))
    write_topic(store, "zoo", "Allergic to peanuts")
    done = run("retrieve", "peanuts", env={"MEMCTL_AUTO_CONSOLIDATE": "1"})
    assert "peanuts" in done.stdout and "catch up" in done.stderr
    deadline = time.monotonic() + 90
    while (
        vectors.missing(memory.workspace.caches.topics, memory.workspace.caches.encoder.get())
        and time.monotonic() < deadline
    ):
        time.sleep(0.2)
    assert run("retrieve", "peanuts").stderr == ""


def test_a_large_store_with_no_cache_answers_before_it_is_indexed(store, monkeypatch, caplog):
    monkeypatch.setenv("MEMCTL_MODEL", "none")
    for number in range(100):
        write_topic(store, f"shelf-{number}", *(f"{fact}{' and so on' * 40}" for fact in unrelated_facts(40)))
    write_topic(store, "middle", "The studies of peanuts are filed")
    memory = Memory(store)
    assert texts(memory.retrieve("peanut study")) == ["The studies of peanuts are filed"] and "catch up" in caplog.text
    assert len(memory.workspace.caches.topics.outlines()) < 50 and len(memory.entries()) == 4001


def test_only_changes_are_encoded_until_the_model_changes(memory, store, tmp_path, monkeypatch):
    write_topic(store, "notes", *unrelated_facts(14))
    memory.retrieve("installs")
    write_topic(store, "notes", "A new first line", *unrelated_facts(14))
    assert len(vectors.missing(memory.workspace.caches.fresh(), memory.workspace.caches.encoder.get())) == 1
    published = Path(try_to_load_from_cache(memory.workspace.settings.model, "tokenizer.json")).parent
    monkeypatch.setenv("MEMCTL_MODEL", str(shutil.copytree(published, tmp_path / "m")))
    other = Memory(store).workspace
    assert len(vectors.missing(other.caches.fresh(), other.caches.encoder.get())) == 15
