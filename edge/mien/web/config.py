"""The `[view]` and `[metrics]` sections of the config file. docs/configuration.md has each key."""

import re
from ipaddress import ip_address
from typing import Annotated

from pydantic import AfterValidator, Field, PlainValidator

from mien.common.address import LOOPBACK_NAMES, Listener, parse_listener
from mien.common.strict_toml import Section, as_text, as_text_or_digits

TOKEN = re.compile(r"[!-~]{16,256}")


def _listener(value: object) -> Listener:
    return parse_listener(as_text_or_digits(value))


def _token(text: str) -> str:
    if not TOKEN.fullmatch(text):
        raise ValueError("want 16 to 256 ASCII letters, digits or signs, with no space")
    return text


def _proxy(value: object) -> str:
    try:
        return str(ip_address(as_text(value).strip()))
    except ValueError:
        raise ValueError('want the proxy\'s IP address, such as "172.30.32.2"') from None


class ServerConfig(Section):
    """With no `address`, nothing is served."""

    address: Annotated[Listener | None, PlainValidator(_listener)] = None
    token: Annotated[str, AfterValidator(_token)] | None = Field(default=None, repr=False)

    @property
    def lacks_token(self) -> bool:
        """Whether other machines can reach the address, and no token was given to stop them."""
        if self.address is None or self.token:
            return False
        return self.address.host not in LOOPBACK_NAMES


class ViewConfig(ServerConfig):
    """A request from `proxy` needs no token: that machine has checked who sent it."""

    proxy: Annotated[str | None, PlainValidator(_proxy)] = None

    @property
    def lacks_token(self) -> bool:
        """Behind a proxy, a made-up token keeps the other machines out."""
        return super().lacks_token and not self.proxy
