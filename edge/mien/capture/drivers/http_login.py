"""Logging in to a camera over HTTP, with Basic or Digest (RFC 7617 and RFC 7616).

urllib's Digest takes only ASCII passwords, and before Python 3.14 knows no SHA-256.
"""

import base64
import hashlib
import secrets
from urllib.request import parse_http_list, parse_keqv_list

from mien.capture.drivers.interface import CameraError
from mien.common.address import Address

_HASH_NAMES = {"MD5": "md5", "SHA-256": "sha256"}
_ECHOED_FIELDS = ("realm", "nonce", "opaque")
_NONCE_BYTES = 8


class HttpLogin:
    """Nothing is sent until the camera has asked, and then in the way that it asked."""

    def __init__(self, address: Address) -> None:
        self._username = address.username or ""
        self._password = address.password or ""
        self._is_asked = False
        self._digest: dict[str, str] | None = None
        self._use_count = 0

    def answer(self, challenges: list[str]) -> None:
        """Digest, if the camera offers it: Basic gives the password to whoever listens."""
        offers = [challenge.partition(" ") for challenge in challenges]
        digests = [
            parse_keqv_list(parse_http_list(fields))
            for scheme, _, fields in offers
            if scheme.lower() == "digest"
        ]
        known = [digest for digest in digests if _algorithm(digest) in _HASH_NAMES]
        if digests and not known:
            raise CameraError("wants a login that mien lacks; set its Digest to MD5 or SHA-256")
        self._is_asked = True
        self._digest = known[0] if known else None
        self._use_count = 0

    def headers(self, target: str) -> dict[str, str | bytes]:
        if not self._is_asked:
            return {}
        if self._digest is None:
            login = base64.b64encode(f"{self._username}:{self._password}".encode())
            return {"Authorization": b"Basic " + login}
        self._use_count += 1
        return {"Authorization": f"Digest {self._proof(self._digest, target)}".encode()}

    def _proof(self, challenge: dict[str, str], target: str) -> str:
        algorithm = _algorithm(challenge)

        def hashed(*parts: str) -> str:
            return hashlib.new(_HASH_NAMES[algorithm], ":".join(parts).encode()).hexdigest()

        quoted = {name: challenge[name] for name in _ECHOED_FIELDS if name in challenge}
        quoted |= {"username": self._username, "uri": target}
        bare = {"algorithm": algorithm}
        nonces = [challenge.get("nonce", "")]
        if "qop" in challenge:
            quoted["cnonce"] = secrets.token_hex(_NONCE_BYTES)
            bare |= {"nc": f"{self._use_count:08x}", "qop": "auth"}
            nonces += [bare["nc"], quoted["cnonce"], bare["qop"]]
        secret = hashed(self._username, challenge.get("realm", ""), self._password)
        quoted["response"] = hashed(secret, *nonces, hashed("GET", target))
        fields = [f'{name}="{value}"' for name, value in quoted.items()]
        return ", ".join(fields + [f"{name}={value}" for name, value in bare.items()])


def _algorithm(challenge: dict[str, str]) -> str:
    return challenge.get("algorithm", "MD5").upper()
