"""Network addresses, and keeping their credentials out of everything that mien shows."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from mien.common.errors import MienError

_BROKER_PORTS = {"mqtt": 1883, "mqtts": 8883}
_RTSP_PORTS = {"rtsp": 554, "rtsps": 322}
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_HOST = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-f:.]*:[0-9a-f:.]+(?:%\w+)?")


def without_credentials(text: str) -> str:
    """`text` less each URL's login, path and query. Greedy: a password may hold any character."""
    text = re.sub(r"(://|(?:rtsp|mqtt)s?:/+).*@", r"\1", text, flags=re.DOTALL | re.IGNORECASE)
    return re.sub(r"(://(?!HOST)[^\s/?]*)[/?]\S*[^\s:']", r"\1", text)


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        """Safe to show. The path is left out too: some cameras take their password there."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"


def _parse(url: str, ports: dict[str, int], wanted: str, takes_path: bool) -> Address:
    # No part of a malformed address is repeated: there is no telling which part is the password.
    def malformed(cause: str) -> MienError:
        return MienError(f"{cause}; write it as {wanted}")

    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        parts, port = urlsplit(""), 0
    if port != 0 and parts.scheme not in ports:
        raise malformed(f"the address does not begin with {' or '.join(ports)}")
    if url.count("@") != parts.netloc.count("@"):
        raise MienError(
            "the address is unclear; in a password write / as %2F, ? as %3F, # as %23 and [ as %5B,"
            " and after the host write @ as %40"
        )
    if port == 0:
        raise malformed("the address has no valid host and port (1 to 65535)")
    if not _HOST.fullmatch(parts.hostname or ""):
        raise malformed("the address has no valid host")
    if not takes_path and (parts.path.strip("/") or parts.query or parts.fragment):
        raise malformed("the address goes on after its host and port")
    username, password = (unquote(p) if p else None for p in (parts.username, parts.password))
    return Address(
        parts.scheme, str(parts.hostname), port or ports[parts.scheme], username, password
    )


def parse_broker(url: str) -> Address:
    return _parse(url, _BROKER_PORTS, "mqtt://HOST:PORT, or mqtts:// for TLS", takes_path=False)


def parse_rtsp(url: str) -> Address:
    return _parse(url, _RTSP_PORTS, "rtsp://HOST:PORT/PATH", takes_path=True)


class Listener(NamedTuple):
    """Where a server of mien's listens. Port 0 is any free one."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_listener(text: str) -> Listener:
    host, _, port = text.strip().lower().removeprefix("http://").rstrip("/").rpartition(":")
    host = host.strip("[]") or LOOPBACK_NAMES[0]
    if not (_HOST.fullmatch(host) and re.fullmatch("[0-9]{1,5}", port) and int(port) < 65536):
        raise MienError("want PORT or HOST:PORT, such as 8765 or 0.0.0.0:8765")
    return Listener(host, int(port))
