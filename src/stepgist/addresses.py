"""Web addresses, which may hold a password or a token, as they are shown and saved."""

import re

# A path made from an address has one slash after the scheme, or on Windows a backslash.
_ADDRESS = re.compile(r"\b(?:https?|s?ftps?|rtmps?|rtsp|socks\w*):[/\\]+[^\s\"<>]+", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<=[/\\])[^/\\?#]*@")
# No list of secret names is complete, so only those that say which video it is are kept.
_PUBLIC_PARAMETER = re.compile(r"(v|list|id)=[\w.-]+")
_CLOSING_PUNCTUATION = ".,:;)'"


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def public_address(address: str) -> str:
    """`address` without its user, password, fragment, and parameters other than a video's id."""
    host_start = len(address) - len(address.partition(":")[2].lstrip("/\\"))
    if credentials := _CREDENTIALS.match(address, host_start):
        address = address[:host_start] + address[credentials.end() :]
    path, _, query = address.partition("#")[0].partition("?")
    kept = "&".join(filter(_PUBLIC_PARAMETER.fullmatch, query.split("&")))
    return re.sub(r";[^/\\]*=[^/\\]*", "", path) + (f"?{kept}" if kept else "")


def redacted(text: str) -> str:
    """`text` with only the public part of each address in it."""

    def public(found: re.Match[str]) -> str:
        address = found[0].rstrip(_CLOSING_PUNCTUATION)
        return public_address(address) + found[0][len(address) :]

    return _ADDRESS.sub(public, text)
