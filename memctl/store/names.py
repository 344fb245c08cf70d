"""Names of topics and projects."""

import re
import unicodedata

# In the title of a topic that was split off, between the old title and what sets this part apart.
THEME = " · "
# Where an entry waits that nobody has filed, such as text that someone wrote into the index.
INBOX = "inbox"

_LONGEST_BYTES = 100
_RESERVED_ON_WINDOWS = r"con|prn|aux|nul|com\d|lpt\d"


def default_title(name: str) -> str:
    words = " ".join(re.split(r"[-_\s]+", name.rpartition("/")[2]))
    return words[:1].upper() + words[1:]


def slug(text: str) -> str:
    """A name in the one spelling that is safe as a file name on every system."""
    if re.fullmatch(r"[a-z0-9]{5,100}|[a-z0-9]{1,50}(?:-[a-z0-9]{1,15}){1,3}", text):
        return text  # The usual case, and a quick one.
    spaced = unicodedata.normalize("NFC", text).lower().replace("++", "pp").replace("#", "sharp ")
    kept = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in spaced)
    name = "-".join(kept.split()).encode()[:_LONGEST_BYTES].decode(errors="ignore").strip("-")
    return f"{name}-notes" if re.fullmatch(_RESERVED_ON_WINDOWS, name) else name


def slug_path(name: str) -> str:
    """Each part of a name such as `PROJECT/NAME` as a slug."""
    return "/".join(map(slug, name.split("/")))
