import types

import pytest

from mien.capture.drivers.interface import CameraError
from mien.capture.drivers.rtsp import while_keeping_up

PERIOD_S = 0.04


@pytest.fixture
def decode_a_minute(monkeypatch):
    """Gives a function that decodes a stream on a made-up clock, and returns the last lag."""
    clock = types.SimpleNamespace(now_s=0.0)
    clock.monotonic = lambda: clock.now_s
    monkeypatch.setattr("mien.capture.drivers.rtsp.time", clock)

    def packets(stall_s):
        for number in range(round(60 / PERIOD_S)):
            sent_s = number * PERIOD_S
            arrives_s = max(sent_s, 20 + stall_s) if sent_s >= 20 else sent_s
            clock.now_s = max(clock.now_s, arrives_s)
            yield sent_s

    def decode(decoding_s, stall_s=0.0):
        for sent_s in while_keeping_up(packets(stall_s)):
            clock.now_s += decoding_s
            lag_s = clock.now_s - sent_s
        return lag_s

    return decode


def test_a_stream_that_is_decoded_too_slowly_is_named(decode_a_minute):
    with pytest.raises(CameraError, match="smaller stream"):
        decode_a_minute(1.2 * PERIOD_S)


def test_catching_up_after_a_stall_is_no_fault(decode_a_minute):
    assert decode_a_minute(0.7 * PERIOD_S, stall_s=2.5) < PERIOD_S
