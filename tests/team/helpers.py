from tests.helpers import git, write


def write_rules(repo, name, *lines):
    return write(repo / ".memory" / f"{name}.md", f"# {name.title()}\n\n" + "".join(f"- {line}\n" for line in lines))


def commit_all(repo):
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Change the rules")


def snapshot(folder):
    """Every file in it, those of git included."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
