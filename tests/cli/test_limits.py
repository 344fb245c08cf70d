"""Input past a stated limit is refused, within caps on memory and processor time."""

import os
import resource
import subprocess

import pytest

from tests.helpers import MEMCTL, write

ALIASES = "active_work: &a0 [x, x]\n" + "".join(f"k{n}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("command", "name", "unit", "count", "cause"),
    [
        pytest.param("add", "-", "x", 1_000_001, "1,000,000 characters", id="entry"),
        pytest.param("add", "-", "x", 65 * 2**20, "64 MB", id="stdin"),
        pytest.param("retrieve", "-", "x ", 5_000_001, "10,000,000 characters", id="query"),
        pytest.param("import", "big.md", "- x\n", 17 * 2**20, "64 MB", id="file"),
        pytest.param("import", "deep.json", "[", 1_000_000, "not valid JSON", id="nesting"),
        pytest.param("import", "bomb.yaml", ALIASES, 1, "alias", id="aliases"),
    ],
)
def test_a_quick_refusal(store, tmp_path, command, name, unit, count, cause):
    path = write(tmp_path / name, unit * count)
    with path.open() as stdin:
        done = subprocess.run(
            [MEMCTL, command, name if name == "-" else path],
            stdin=stdin,
            capture_output=True,
            text=True,
            env=os.environ | {"MEMCTL_MODEL": "none", "OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=capped,
        )
    assert done.returncode == 1 and cause in done.stderr.splitlines()[-1] and not store.exists()
