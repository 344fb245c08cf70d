"""Recognises credentials, so that none reaches a file or git history."""

import re
from collections.abc import Iterator

from memctl.errors import MemctlError

REDACTED = "<redacted>"
# A token can follow a script without spaces, an escaped line end, a percent code or a colour code.
_START = r"(?:(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9]m))"
_KEY_MARK = r"-----{} [A-Z ]{{0,20}}PRIVATE KEY[A-Z ]{{0,10}}-----".format
WHOLE_PRIVATE_KEY = rf"{_KEY_MARK('BEGIN')}(?:[^-]|-(?!--))*+{_KEY_MARK('END')}"
_VALUE = r"((?=[^\s\"'`]{0,99}[\d!@#])(?=[^\s\"'`]{0,99}[A-Za-z])[^\s\"'`,;<|\u3000-\uffff]{6,200})"
# Each rule is (what it finds, lower-case words of which one must occur, pattern). The words are a cheap first test
# that lets large transcripts skip the patterns. Group 1, if there is one, is the secret part.
_RULES = (
    (
        "a private key",
        ("private key",),
        rf"{WHOLE_PRIVATE_KEY}|{_KEY_MARK('BEGIN')}"
        # One that is cut short. With no body at all, it is only being talked about.
        r"(?=\s*\n\W{0,3}\w|.{0,200}?[\w+/]{20})(?:[\w\s+/=:,\\>#]|-(?!--))*+",
    ),
    ("an AWS access key", ("akia", "asia"), _START + r"(?:AKIA|ASIA)[0-9A-Z]{16}(?![0-9A-Za-z])"),
    (
        "an access token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "npm_", "hf_", "sk_", "rk_", "shpat_", "_v1_", "whsec_"),
        _START + r"(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|(?:npm|hf|gsk|shpat|dop_v1)_[A-Za-z0-9]{30,}"
        r"|(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})",
    ),
    (
        "an access token",
        ("sk-", "xox", "glpat-", "pypi-", "xapp-", "xai-"),
        _START + r"(?:sk|xox[abeprs]|glpat|pypi|xapp|xai)-"
        r"(?=[a-z_-]{0,60}+[A-Z0-9])(?=[\w-]{0,60}?[A-Za-z0-9]{12})[\w-]{20,}",
    ),
    (
        "an API key",
        ("aiza", "sg.", "ya29."),
        _START + r"(?:AIza[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}|ya29\.[\w-]{30,})",
    ),
    ("a signed token", ("eyj",), _START + r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    ("a webhook address", ("hooks",), r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{24,})"),
    ("a password in an address", ("://",), r"://[^\s/:@]{0,100}:([^\s/]{3,200})@"),
    (
        "a password",
        ("login", "credentials"),
        r"(?i:login|credentials)(?: is| are|:) [\w.@-]{2,60} ?[/:] ?"
        r"((?=\S{0,99}\d)(?=\S{0,99}[A-Z!@#$&])[^\s/]{8,200})",
    ),
    ("a password in a command", ("curl",), r"curl [^\n]{0,200}?(?:-u|--user) ['\"]?[^\s:]{1,60}:([^\s'\"]{6,200})"),
    ("an authorization header", ("bearer", "basic"), r"\b(?:[Bb]earer|: Basic) +((?=[\w.+/=~-]*\d)[\w.+/=~-]{20,})"),
    (
        "a password",
        ("pass", "pwd"),
        r"(?i:pass(?:word|wd|phrase)|[_.]pass|[_.;]pwd)"
        r"(?:(?: (?:for|of|to) [\w .-]{1,30}?)? is:? |[\"'*]{0,2} ?[:=]\** ?|(?<=--password) |>| +\| +)[\"'`]?"
        + _VALUE,
    ),
    (
        "a password",
        ("password=", "passwd="),
        r"[A-Z_]PASSW(?:OR)?D=[\"']?((?<=\")[^\"\n]{8,200}|(?<=')[^'\n]{8,200}|[^\s\"'`,;]{12,200})",
    ),
    (
        "a password",
        ("密码", "密碼", "パスワード", "비밀번호"),
        r"(?:密[码碼]|パスワード|비밀번호)[是为は는]? ?[:：=]? ?" + _VALUE,
    ),
    ("a password", ("mysql",), r"mysql\w* [^\n]{0,200}?(?<= )-p['\"]?" + _VALUE),
    (
        "a secret",
        ("key", "secret", "token"),
        r"(?:(?i:(?:api|access|secret|private|account|auth)[ _-]?key|secret|token)|_KEY(?=\W{1,4}[A-Za-z0-9+/]{24}))"
        r"(?: is:? |[\"'*]{0,2} ?[:=]\** ?)"
        r"[\"'`]?((?=[\w+/=-]{0,99}\d)(?=[\w+/=-]{0,99}[A-Za-z])[\w+/=-]{16,}+)(?!\()",
    ),
)
_WORDS = tuple({word for _, words, _ in _RULES for word in words})
# Values that stand for a secret rather than being one.
_PLACEHOLDER = (
    r"(?:[<{%*\[(]|\$[{(]).*|\$\w+\W?|[A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*)+\.?"
    r"|(?i:(?:my|your|db)?[-_]?(?:pass(?:word)?|secret|pwd|token)|x+|change-?me\w*)\.?"
)
# After "password is", a value may also describe it, compute it or say where it is.
_DESCRIPTION = (
    r"[~/].*|.*[(\[].*[)\]]\.?|(?:\./|\w+://).*|[a-z]+(?:[-_/.](?:[a-z]+|v\d))+(?:[-_][1-9]00)?\.?"
    r"|(?i:1password|(?:sha|md|base|argon|pbkdf|aes|utf)-?\d+(?:id)?(?:-[a-z]+)?|\d+-[a-z]+)\.?"
)


def _find(text: str) -> Iterator[tuple[str, int, int]]:
    lower = text.lower()
    if not (present := {word for word in _WORDS if word in lower}):
        return
    for name, words, pattern in _RULES:
        if not present.isdisjoint(words):
            for found in re.finditer(pattern, text, re.ASCII):
                harmless = f"{_PLACEHOLDER}|{_DESCRIPTION}" if name in ("a password", "a secret") else _PLACEHOLDER
                if not (found.lastindex and re.fullmatch(harmless, found[1])):
                    yield name, *found.span(found.lastindex or 0)


def find_secret(text: str) -> str | None:
    """What kind of credential the text seems to hold, if any."""
    return next((name for name, _, _ in _find(text)), None)


def secret_lines(text: str) -> list[tuple[int, str, str]]:
    """The number and text of each line on which a credential starts, and its kind."""
    found = sorted((text.count("\n", 0, start), name) for name, start, _ in _find(text))
    lines = text.split("\n") if found else []
    return [(at + 1, lines[at], name) for at, name in found]


def refuse_secret(text: str) -> None:
    if kind := find_secret(text):
        raise MemctlError(
            f"Nothing was stored: the text looks like a credential ({kind}). Say where it is kept instead."
        )


def redact(text: str) -> str:
    parts, done = [], 0
    for start, end in sorted(span[1:] for span in _find(text)):
        if start >= done:
            parts += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join(parts) + text[done:]
