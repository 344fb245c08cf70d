"""Takes the character card out of a PNG image."""

import base64
import struct
from pathlib import Path

from memctl import files
from memctl.errors import MemctlError

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHUNK_START, _CHECKSUM_BYTES = struct.Struct(">I4s"), 4


def card_in(path: Path) -> str | None:
    """The card's JSON, or None for an ordinary image."""
    texts = {}
    with path.open("rb") as image:
        if image.read(len(_SIGNATURE)) != _SIGNATURE:
            return None
        while len(start := image.read(_CHUNK_START.size)) == _CHUNK_START.size:
            length, kind = _CHUNK_START.unpack(start)
            end = image.tell() + length + _CHECKSUM_BYTES
            if kind == b"tEXt" and length <= files.MAX_FILE_BYTES:
                keyword, _, text = image.read(length).partition(b"\0")
                texts[keyword.lower()] = text
            image.seek(end)
    if not (card := texts.get(b"ccv3") or texts.get(b"chara")):
        return None
    try:
        return base64.b64decode(card).decode()
    except ValueError:
        raise MemctlError(f"The character card in {path} is damaged. Export it again.") from None
