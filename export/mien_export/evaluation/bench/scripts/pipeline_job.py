"""A user's program, as docs/python.md shows it: `python pipeline_job.py VIDEO [BUNDLE]`."""

import sys

import cv2

import mien


def main(path: str, bundle: str | None = None) -> None:
    pipeline = mien.Pipeline(bundle)
    video = cv2.VideoCapture(path)
    while True:
        has_frame, frame = video.read()
        if not has_frame:
            break
        t = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        pipeline.step(frame, t)  # type: ignore[arg-type]
    pipeline.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
