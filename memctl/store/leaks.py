"""Finds credentials in hand edits, before they are committed."""

from collections.abc import Iterable

from memctl import files
from memctl.store.layout import Store
from memctl.store.secrets import secret_lines


def find_leaks(store: Store, paths: Iterable[str]) -> dict[str, str]:
    """For each file that may not be committed as it is, a message that names the line."""
    leaks = {}
    for path in paths:
        file = store.root / path
        if file.is_symlink() or not file.is_file():
            continue
        try:
            with file.open("rb") as opened:
                # Read loosely, because git takes a file in any encoding.
                text = files.plain(opened.read(files.MAX_FILE_BYTES).decode(errors="replace").replace("\0", ""))
        except OSError as error:
            leaks[path] = f"{path} cannot be read ({error.strerror}) and was not committed. Check its permissions."
            continue
        if found := secret_lines(text):
            committed = set(files.plain(store.git.show("HEAD", path)).split("\n"))
            for number, line, kind in reversed(found):
                if line not in committed:
                    leaks[path] = f"{path}:{number} looks like a credential ({kind}) and was not committed. Remove it."
    return leaks
