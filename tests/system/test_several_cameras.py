"""Four network cameras in one process, each behind an RTSP server of its own."""

import subprocess

import psutil

from network_camera import H264, NetworkCamera
from support import MIEN, listening, wait_until, write_video

NAMES = ("hall", "door", "desk", "stairs")
MAX_MB_A_FURTHER_CAMERA = 40


def encoded(path, pictures):
    """Once, so that playing it costs next to nothing."""
    raw = write_video(path.with_suffix(".avi"), pictures)
    command = ["ffmpeg", "-v", "error", "-i", raw, *H264.split(), "-g", "4", path]
    subprocess.run(command, check=True)
    return path


def resident_mb(device):
    return psutil.Process(device.process.pid).memory_info().rss / 1e6


def test_of_four_cameras_one_is_unplugged_and_returns_while_another_alerts(
    mosquitto, start, port, sample, tmp_path
):
    calm = encoded(tmp_path / "calm.mp4", sample[:44])
    fearful = encoded(tmp_path / "fearful.mp4", sample[:52] + sample[52:91] * 20)
    cameras = {}
    for name in NAMES:
        (tmp_path / name).mkdir()
        cameras[name] = NetworkCamera(start, tmp_path / name)
    tables = [f"[[cameras]]\ndevice = '{name}'\nsource = '{cameras[name].url}'" for name in NAMES]
    (tmp_path / "four.toml").write_text("\n".join(tables))
    mosquitto()
    broker = f"mqtt://127.0.0.1:{port}"

    def told(name, topic):
        return heard.payloads(f"{name}/{topic}")

    def is_judged(name):
        faces = heard.latest(f"{name}/state").get("faces")
        return faces and faces[0]["anxiety"]["score"] is not None

    with listening(broker) as heard:
        four = start(*MIEN, "run", "--config", tmp_path / "four.toml", "--broker", broker)
        one = start(
            *MIEN, "run", "--source", cameras["desk"].url, "--device=one", "--broker", broker
        )
        servers = {name: cameras[name].play(calm, "-c copy") for name in NAMES[1:]}
        wait_until(lambda: all(map(is_judged, [*NAMES[1:], "one"])))
        cameras["hall"].play(fearful, "-c copy")
        wait_until(lambda: told("hall", "alerts"))
        further_mb = (resident_mb(four) - resident_mb(one)) / (len(NAMES) - 1)
        print(f"\none camera: {resident_mb(one):.0f} MB; each further one: {further_mb:.0f} MB")
        one.stop()

        servers["door"].kill()
        wait_until(lambda: heard.latest("door/summary")["mode"] == "no_camera")
        cameras["door"].play(calm, "-c copy")
        wait_until(lambda: heard.latest("door/summary")["people"] == 1)
        assert [event["event"] for event in told("hall", "alerts")] == ["start"]
        assert four.stop() == 0
        wait_until(lambda: all("offline" in heard.texts(f"{name}/status") for name in NAMES))

    assert further_mb < MAX_MB_A_FURTHER_CAMERA
    assert told("hall", "alerts")[-1]["cause"] == "stopped"
    for name in NAMES:
        assert heard.texts(f"{name}/status") == ["online", "offline"]
    for name in ("desk", "stairs"):
        modes = [summary["mode"] for summary in told(name, "summary")]
        assert set(modes[modes.index("running") : -1]) == {"running"}
        assert told(name, "alerts") == []
    assert "hunter2" not in four.stderr
