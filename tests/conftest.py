import pytest
from hypothesis import settings

from mien.analysis.bundle import read_bundle
from mien.analysis.pipeline import Pipeline
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from mien.deploy.host.kit import pack_kit
from mien.deploy.host.own_wheel import package_files
from mien.mqtt.embedded_broker import embedded_broker
from support import Running, write_video

pytest_plugins = ["servers"]
settings.register_profile("mien", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("mien")


@pytest.fixture(autouse=True)
def plain_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)  # it would hide output that is lost
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)


@pytest.fixture(scope="session")
def bundle():
    return read_bundle()


@pytest.fixture
def pipeline(bundle):
    return Pipeline(bundle)


@pytest.fixture(scope="session")
def sample():
    """The built-in clip's pictures at 4 a second."""
    return [frame.pixels_bgr for frame in read_frames(SAMPLE_CLIP) if frame.index % 3 == 0]


@pytest.fixture(scope="session")
def face(sample):
    return sample[0]


@pytest.fixture(scope="session")
def story(sample, tmp_path_factory):
    """A video with one whole alert."""
    return write_video(tmp_path_factory.mktemp("story") / "story.mp4", sample)


@pytest.fixture(scope="session")
def bare_kit(tmp_path_factory):
    """A kit with mien's own wheel alone, which needs no network to make."""
    path = tmp_path_factory.mktemp("kit") / "kit.pyz"
    path.write_bytes(pack_kit(package_files(), {"3.11": {}}, "aarch64"))
    return path


@pytest.fixture
def broker():
    with embedded_broker() as url:
        yield url


@pytest.fixture
def start(tmp_path):
    """Starts a command in the background, and kills it when the test ends."""
    running = []

    def start(*command, **options):
        running.append(Running(tmp_path, f"process{len(running)}", command, **options))
        return running[-1]

    yield start
    for process in running:
        process.kill()
