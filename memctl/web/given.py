"""A request's values, checked as they are taken."""

from collections.abc import Mapping
from typing import Any

from starlette.requests import Request

from memctl import files
from memctl.errors import MemctlError

_MAX_BODY_BYTES = 8 * 2**20
_MAX_DIGITS = 9
_KINDS_IN_WORDS = {list: "a list", dict: "an object", str: "text", bool: "true or false"}


class Given:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values

    def get(self, name: str, kind: type, required: bool = False) -> Any:
        value = self.values.get(name)
        if (required or value is not None) and not isinstance(value, kind):
            raise MemctlError(f"`{name}` must be {_KINDS_IN_WORDS[kind]}.")
        return value

    def text(self, name: str) -> str:
        return str(self.get(name, str, required=True))

    def texts(self, name: str) -> list[str]:
        values = self.get(name, list) or []
        if not all(isinstance(value, str) for value in values):
            raise MemctlError(f"`{name}` must be a list of texts.")
        return values

    def flag(self, name: str) -> bool:
        return self.values.get(name) in (True, "1", "true")

    def number(self, name: str, default: int, most: int = 10**_MAX_DIGITS) -> int:
        text = str(self.values.get(name, default))
        if not text.isdecimal() or len(text) > _MAX_DIGITS:
            raise MemctlError(f"`{name}` must be a whole number.")
        return min(int(text), most)


async def read_request(request: Request) -> Given:
    """The values of its path, query and body."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY_BYTES:
            raise MemctlError(f"The request is over the limit of {_MAX_BODY_BYTES >> 20} MB. Send less.")
    fields = files.load_json(files.decode(bytes(body), "The request") or "{}", "The request")
    if not isinstance(fields, dict):
        raise MemctlError("The request's body must be a JSON object.")
    return Given({**request.query_params, **fields, **request.path_params})
