"""Videos with any timestamps, shapes and damage, for tests of reading and of studies."""

from fractions import Fraction

import av
import numpy as np

from mien.capture.files import read_frames
from mien.common.errors import MienError

_PIXEL_FORMATS = {"mjpeg": "yuvj420p", "gif": "rgb8"}
_CODEC_OPTIONS = {
    "libx264": {"preset": "ultrafast", "crf": "18", "bf": "2"},
    "libvpx": {"deadline": "realtime", "b": "2M"},
}


def noise(count, height=96, width=128):
    """Pictures that hardly compress, so that each frame takes a few kilobytes of its file."""
    return np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8)


def encode(path, pictures, times_s=None, *, fps=10, codec="libx264", sound_s=0, **options):
    """A key frame comes every 5 frames. `sound_s` of silence start at 0."""
    times_s = np.arange(len(pictures)) / fps if times_s is None else times_s
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, fps, _CODEC_OPTIONS.get(codec, {"qmax": "4"}))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = _PIXEL_FORMATS.get(codec, "yuv420p")
        stream.codec_context.gop_size = 5
        stream.codec_context.time_base = Fraction(1, fps)
        if sound_s:
            _add_silence(container, sound_s)
        for picture, t in zip(pictures, times_s, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24")
            frame.pts = round(t * fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def _add_silence(container, length_s):
    stream = container.add_stream("aac", 8000, layout="mono")
    samples = np.zeros((1, int(8000 * length_s)), np.float32)
    silence = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
    silence.sample_rate = 8000
    silence.pts = 0
    container.mux(stream.encode(silence) + stream.encode(None))


def zero(path, start_share, end_share=1.0):
    """Fill a part of a file with zeros, as a power cut or a broken download does."""
    size = path.stat().st_size
    start = int(start_share * size)
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(int(end_share * size) - start))
    return path


class Reading:
    """All that reading a file gave. `fault` is empty if there was none."""

    def __init__(self, path, **options):
        self.frames = []
        self.warnings = []
        self.fault = ""
        try:
            for frame in read_frames(path, warn=self.warnings.append, **options):
                self.frames.append(frame)
        except MienError as error:
            self.fault = str(error)

    @property
    def times_s(self):
        return [round(frame.t, 3) for frame in self.frames]
