"""Fetches the sentence encoder once, and keeps a copy that is prepared for a quick start."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from memctl.errors import MemctlError, explain, log_warning
from memctl.processes import in_background
from memctl.settings import cache_folder
from memctl.store.entry import short_hash

Download = Literal["never", "if-needed", "now"]

_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_PROBE_SECONDS = {"if-needed": 2.0, "now": 30.0}
_RETRY_SECONDS = 900


def prepared_folder(model: str) -> Path:
    local = Path(model).expanduser()
    stamps = [str(path.stat().st_mtime_ns) for name in _GRAPHS if (path := local / name).is_file()]
    return cache_folder() / "models" / f"{local.name}-{short_hash(model, *stamps)}"


def find_model(model: str, download: Download, also_fetch: Callable[[], None] = lambda: None) -> Path | None:
    """The prepared model, or None if it cannot be had just now. `also_fetch` runs after a download."""
    folder = prepared_folder(model)
    if folder.is_dir():
        return folder
    # A failure is remembered for a while, so that working offline costs no wait on every command.
    network = sorted(f"{k}={v}" for k, v in os.environ.items() if k.upper().startswith("HF_") or "PROXY" in k.upper())
    failed = folder.with_name(f"failed-{short_hash(model, ascii(network), str(download == 'never'))}")
    if download != "now" and failed.exists() and time.time() - failed.stat().st_mtime < _RETRY_SECONDS:
        return None
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        _prepare(*_locate(model, download, also_fetch), folder)
    except Exception as error:  # The hub client and the runtime each have many error types; none may stop a command.
        if download == "now":
            reason = explain(error).partition("\n")[0][:200]
            raise MemctlError(f"Could not get the model {model}: {reason}") from None
        with suppress(OSError):
            failed.touch()
        return None
    return folder


def _locate(model: str, download: Download, also_fetch: Callable[[], None]) -> tuple[Path, Path]:
    """The graph and the tokenizer: from a folder, the hub's cache, or the hub."""
    if (local := Path(model).expanduser()).is_dir():
        if graph := next((local / name for name in _GRAPHS if (local / name).is_file()), None):
            return graph, local / "tokenizer.json"
        raise MemctlError(f"{local} has no model.onnx")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    cached = [hub.try_to_load_from_cache(model, name) for name in ("tokenizer.json", *_GRAPHS)]
    if isinstance(cached[0], str) and (graphs := [path for path in cached[1:] if isinstance(path, str)]):
        return Path(graphs[0]), Path(cached[0])
    if download == "never":
        raise MemctlError("it has not been downloaded")
    # In the background, because not every network call takes a timeout, and name lookup never does.
    probe = in_background(lambda: next((name for name in _GRAPHS if hub.file_exists(model, name)), None))
    offered = probe(_PROBE_SECONDS[download])
    if offered is None:
        raise MemctlError("the hub has no ONNX model of that name")
    log_warning(f"Fetching {model}, once, to search by meaning.")
    paths = [Path(str(hub.hf_hub_download(model, name))) for name in (offered, "tokenizer.json")]
    also_fetch()
    return paths[0], paths[1]


def _prepare(graph: Path, tokenizer: Path, folder: Path) -> None:
    from memctl.encoder.model import save_optimised

    staged = folder.with_name(f".{folder.name}-{os.urandom(4).hex()}")
    staged.mkdir()
    try:
        shutil.copyfile(tokenizer, staged / "tokenizer.json")
        save_optimised(graph, staged)
        with suppress(OSError):  # Another process got there first.
            staged.rename(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
