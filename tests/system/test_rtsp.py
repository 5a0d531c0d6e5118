import signal
import time
from contextlib import closing

import numpy as np

from mien.capture.cameras import open_camera
from mien.capture.live import LiveFeed
from mien.capture.source import parse_source
from mien.runtime.config import CameraConfig
from support import MIEN, listening, wait_until, write_video


def test_a_live_stream_alerts_freezes_and_comes_back(
    mosquitto, rtsp_camera, start, port, sample, tmp_path
):
    launch, source = rtsp_camera
    calm, fear = sample[:52], sample[52:91]
    clip = write_video(tmp_path / "clip.mp4", calm * 2 + fear * 6)
    mosquitto()
    url = f"mqtt://127.0.0.1:{port}"
    with listening(url) as heard:
        server = launch(clip)
        device = start(*MIEN, "run", "--source", source, "--broker", url)
        (begin,) = wait_until(lambda: heard.payloads("alerts"))
        server.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: heard.payloads("summary")[-1]["mode"] == "no_camera")
        server.kill()
        launch(clip)
        back_at_s = time.monotonic()
        wait_until(lambda: heard.payloads("summary")[-1]["people"] == 1)
        recovery_s = time.monotonic() - back_at_s
        assert device.stop() == 0
    print(f"\na face was seen {recovery_s:.1f} s after the server came back")
    assert recovery_s < 15
    _, end = heard.payloads("alerts")
    assert (begin["live"], end["cause"]) == (True, "camera_lost")
    assert "hunter2" not in device.stderr + str([message.payload for message in heard.messages])


def test_a_reader_slower_than_the_stream_does_not_fall_behind(rtsp_camera, tmp_path):
    launch, source = rtsp_camera
    bits = (np.arange(30 * 60)[:, None] >> np.arange(12) & 1).astype(np.uint8) * 255
    numbered = (np.broadcast_to(row.repeat(16)[:, None], (64, 192, 3)).copy() for row in bits)
    launch(write_video(tmp_path / "numbered.mp4", numbered, fps=30))
    lags_s = []
    with closing(
        LiveFeed("test", lambda: open_camera(parse_source(source), CameraConfig()))
    ) as feed:
        for _ in range(60):
            frame = wait_until(lambda: feed.next_frame(1))
            number = (frame.pixels_bgr[32, 8::16, 0] > 127) @ (1 << np.arange(12))
            lags_s.append(time.monotonic() - number / 30)
            time.sleep(0.2)
    growth_s = np.median(lags_s[-10:]) - np.median(lags_s[5:15])
    print(f"\nat 5 of 30 frames a second, lag grew by {growth_s:.3f} s; {feed.dropped} dropped")
    assert growth_s < 0.5  # reading every frame would add 7.5 s
    assert feed.dropped > 4 * len(lags_s)
