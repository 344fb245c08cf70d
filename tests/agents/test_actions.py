"""Which paths and commands a tool call has."""

import random

import pytest

from memctl.agents.actions import read_action
from tests.helpers import write


@pytest.fixture
def read(tmp_path):
    for name in ("shop/src/cart.py", "shop/Makefile", "shop/my notes.md", "other/cart.py"):
        write(tmp_path / name, "")
    (tmp_path / "link").symlink_to(tmp_path / "shop")
    return lambda **arguments: read_action(arguments, str(tmp_path / "shop"), [str(tmp_path / "shop")])


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("git push", True),
        ("make && git push || true", True),
        ("yes | git  push 2>&1 | tail", True),
        ("cd src; CI=1 TZ='a b' /usr/bin/git push", True),
        ("make\n\ngit \\\n push # now", True),
        ("if make; then git push; fi", True),
        ("(cd src && git push)", True),
        ('echo "$(git push)"', True),
        ("sudo -u ci git push", True),
        ("uv run --frozen git push", True),
        ("bash -lc 'cd src && git push'", True),
        ("cat <<'EOF' > a\nit's text\nEOF\ngit push", True),
        ("echo git push", False),
        ("echo 'a; git push'", False),
        ("echo '$(git push)'", False),
        ('git commit -m "then && git push"', False),
        ("make # && git push", False),
        ("cat <<EOF\ngit push\nEOF", False),
        ("memctl add 'Never' --commands 'git push'", False),
    ],
)
def test_commands(read, line, runs):
    assert ("git push" in read(command=line)[1]) == runs


@pytest.mark.parametrize("start", ["./", "bash -e scripts/", ". ", ".venv/bin/python ", "/usr/bin/env "])
def test_a_script_is_the_same_command_however_it_is_started(read, start):
    assert "deploy prod" in read(command=f"{start}deploy prod")[1]


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("sed -n 1,9p src/cart.py Makefile", ["src/cart.py", "Makefile"]),
        ("cd src && cat cart.py ../'my notes.md'", ["src/cart.py", "my notes.md"]),
        ("pytest src/cart.py::test_total --config=Makefile", ["src/cart.py", "Makefile"]),
        ("(cd src && cat cart.py); cat Makefile", ["src/cart.py", "Makefile"]),
        ("pushd src; cat cart.py; popd; cat Makefile", ["src/cart.py", "Makefile"]),
        ("ls src . ..", ["src/"]),
        ("echo done >>log 2>&1", ["log"]),
        ("touch src/new.py nowhere/new.py", ["src/new.py"]),
        ('git commit -m "Mend src/cart.py"', []),
        ("cat ../other/cart.py", []),
        ("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a/b.py\n+git push\n*** End Patch\nEOF", ["a/b.py"]),
    ],
)
def test_files_that_a_command_names(read, line, paths):
    assert read(command=line)[0] == paths


def test_files_in_other_tools(read, tmp_path):
    patch = "*** Begin Patch\n*** Update File: src/cart.py\n*** Move to: src/a b.py\n@@\n git push\n*** End Patch"
    assert read(command=patch) == read(patchText=patch) == (["src/cart.py", "src/a b.py"], [])
    assert read(file_path=str(tmp_path / "link/src/cart.py"))[0] == ["src/cart.py"]
    (tmp_path / "shop/vendor").symlink_to(tmp_path / "other")
    assert read(file_path="vendor/cart.py")[0] == ["vendor/cart.py"]
    assert read(command="cat cart.py", workdir="src")[0] == ["src/cart.py"]
    assert read(path=str(tmp_path / "shopping/cart.py"), filePath=7) == ([], [])


def test_any_line_is_read_without_an_error(read):
    rng = random.Random(0)
    pieces = [*"'\"\\;&|()<>`$#=~ \n\0\ud800é", "cd", "bash -c", "<<A", "A", "$(", "src", "sudo", "x" * 300]
    for _ in range(3000):
        paths, _ = read(command="".join(rng.choices(pieces, k=rng.randint(1, 12))))
        assert not any(path.startswith(("/", "../")) for path in paths)
