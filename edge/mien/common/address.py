"""Network addresses, and keeping their credentials out of everything that mien shows."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from mien.common.errors import MienError

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_LAST_PORT = 65535
# A name or an IPv4 address; or an IPv6 address, which may name its interface.
_HOST = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-f:.]*:[0-9a-f:.]+(?:%\w+)?")
# Greedy, up to the last @: a password may hold any character.
_LOGIN = re.compile(r"(://|(?:rtsp|http|mqtt)s?:/+).*@", re.DOTALL | re.IGNORECASE)
# HOST marks a remedy's example. A last colon or quote belongs to the sentence around the URL.
_PATH_AND_QUERY = re.compile(r"(://(?!HOST)[^\s/?]*)[/?]\S*[^\s:']")


def without_credentials(text: str) -> str:
    """`text` less each URL's login, path and query."""
    return _PATH_AND_QUERY.sub(r"\1", _LOGIN.sub(r"\1", text))


def _host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        """Safe to show. The path is left out too: some cameras take their password there."""
        return f"{self.scheme}://{_host_and_port(self.host, self.port)}"


class _UrlForm(NamedTuple):
    default_ports: dict[str, int]
    example: str
    takes_path: bool


_BROKER = _UrlForm(
    {"mqtt": 1883, "mqtts": 8883}, "mqtt://HOST:PORT, or mqtts:// for TLS", takes_path=False
)
_CAMERA = _UrlForm(
    {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443},
    "rtsp://HOST:PORT/PATH or http://HOST:PORT/PATH",
    takes_path=True,
)


def parse_broker(url: str) -> Address:
    return _parse(url, _BROKER)


def parse_camera_url(url: str) -> Address:
    return _parse(url, _CAMERA)


def _parse(url: str, form: _UrlForm) -> Address:
    """No error repeats any part of the address: there is no telling which is the password."""
    parts = _split(url)
    if parts and parts.scheme not in form.default_ports:
        raise _malformed(f"does not begin with {' or '.join(form.default_ports)}", form)
    at_signs_in_login = parts.netloc.count("@") if parts else 0
    if url.count("@") != at_signs_in_login:
        raise MienError(
            "the address is unclear; in a password write / as %2F, ? as %3F, # as %23 and [ as %5B,"
            " and after the host write @ as %40"
        )
    if not parts:
        raise _malformed(f"has no valid host and port (1 to {_LAST_PORT})", form)
    if not parts.hostname or not _HOST.fullmatch(parts.hostname):
        raise _malformed("has no valid host", form)
    goes_on = parts.path.strip("/") or parts.query or parts.fragment
    if goes_on and not form.takes_path:
        raise _malformed("goes on after its host and port", form)
    return Address(
        parts.scheme,
        parts.hostname,
        port=parts.port or form.default_ports[parts.scheme],
        username=unquote(parts.username) if parts.username else None,
        password=unquote(parts.password) if parts.password else None,
    )


def _split(url: str) -> SplitResult | None:
    """None if its host or its port cannot be read."""
    try:
        parts = urlsplit(url.strip())
        return None if parts.port == 0 else parts
    except ValueError:
        return None


def _malformed(cause: str, form: _UrlForm) -> MienError:
    return MienError(f"the address {cause}; write it as {form.example}")


class Listener(NamedTuple):
    """Where a server of mien's listens. Port 0 is any free one."""

    host: str
    port: int

    def __str__(self) -> str:
        return _host_and_port(self.host, self.port)


def parse_listener(text: str) -> Listener:
    bare = text.strip().lower().removeprefix("http://").rstrip("/")
    host, _, port = bare.rpartition(":")
    host = host.strip("[]") or LOOPBACK_NAMES[0]
    is_port = re.fullmatch("[0-9]{1,5}", port) and int(port) <= _LAST_PORT
    if not (is_port and _HOST.fullmatch(host)):
        raise MienError("want PORT or HOST:PORT, such as 8765 or 0.0.0.0:8765")
    return Listener(host, int(port))
