"""A store's figures."""

from collections import Counter
from datetime import date
from typing import Any

from memctl.consolidation.review import open_items
from memctl.search import tokens
from memctl.search.models import prepared_folder
from memctl.search.workspace import Workspace
from memctl.store.index import MAX_BYTES, MAX_LINES
from memctl.store.layout import INDEX
from memctl.store.tags import read_tags
from memctl.writing import health


def status(workspace: Workspace) -> dict[str, Any]:
    store, cache, today = workspace.store, workspace.fresh(), date.today()
    counts: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for rendered, count in cache.query("SELECT tags, count(*) FROM entries GROUP BY tags"):
        tags = read_tags(rendered)
        counts["expired" if tags.expired(today) else "entries"] += count
        counts["pinned"] += count * tags.pinned
        counts["stale"] += count * tags.may_be_stale(today)
        kinds[tags.kind or "none"] += count
    index = store.read(INDEX) or ""
    model = workspace.settings.model
    return {
        "store": str(store.root),
        "project": workspace.project or None,
        **{name: counts[name] for name in ("entries", "pinned", "stale", "expired")},
        "topics": sum(found.size > 0 for found in cache.outlines().values()),
        "kinds": dict(kinds.most_common()),
        "index": {
            "lines": index.count("\n"),
            "max_lines": MAX_LINES,
            "bytes": len(index.encode()),
            "max_bytes": MAX_BYTES,
        },
        "open_review_items": len(open_items(workspace)),
        "model": model if workspace.settings.uses_model and prepared_folder(model).is_dir() else None,
        "exact_tokens": tokens.vocabulary() is not None,
        "writes_since_consolidation": health.pending_writes(store),
        "consolidation": health.read_health(store),
        "warnings": health.warnings(store),
    }
