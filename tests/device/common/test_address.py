from urllib.parse import quote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mien.capture.source import parse_source
from mien.common.address import parse_broker, without_credentials
from mien.common.errors import MienError


@pytest.mark.parametrize(
    "url",
    [
        "",
        "hub:1883",
        "mqtt://",
        "mqtt://hub:0",
        "mqtt://hub:x",
        "mqtt://h b",
        "mqtt://[::1",
        "mqtt://hub/a",
        "mqtt://a..b",
    ],
)
def test_malformed_brokers(url):
    with pytest.raises(MienError, match="write it as mqtt://HOST:PORT"):
        parse_broker(url)


PASSWORDS = st.text(st.sampled_from("@:/?#%[] 1a\\'\n"), max_size=4).map(
    lambda s: f"{s[:2]}QZ{s[2:]}QZ{s[::-1]}"
)


@given(PASSWORDS)
def test_an_escaped_password_arrives_whole(password):
    address = parse_broker(f"mqtts://me:{quote(password, safe='')}@[::1]")
    assert (address.password, str(address)) == (password, "mqtts://[::1]:8883")


@example("P@QZ#1", (parse_source, "rtsp"))
@given(PASSWORDS, st.sampled_from([(parse_broker, "mqtt"), (parse_source, "rtsp")]))
def test_a_password_is_never_shown_however_it_is_typed(password, kind):
    parse, scheme = kind
    url = f"{scheme}://me:{password}@hub:554"
    try:
        shown = f"{parse(url)} {parse(url)!r}"
    except MienError as error:
        shown = str(error)
    assert "qz" not in (shown + without_credentials(f"no file {url}: sorry")).lower()


def test_text_that_only_looks_like_a_login_is_left_alone():
    text = "photos/10:30:00@door.png: the file is empty"
    assert without_credentials(text) == text
