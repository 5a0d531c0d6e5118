"""The error of the head's angles and of the gaze, on Pointing'04.

Its people turned their heads to look at markers, so that one pair of angles stands for both.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.pipeline import Pipeline
from mien.capture.files import read_frames
from mien_export.evaluation.counts import Figures, share

MAX_PAN_DEG = 45
_ANGLES_IN_A_NAME = re.compile(r"(?P<tilt>[+-]\d+)(?P<pan>[+-]\d+)$")


class Angles(NamedTuple):
    pan_deg: int
    tilt_deg: int


def photos_with_angles(folder: Path) -> dict[Path, Angles]:
    photos = {}
    for path in sorted(folder.glob("**/*.jpg")):
        named = _ANGLES_IN_A_NAME.search(path.stem)
        if named:
            photos[path] = Angles(int(named["pan"]), int(named["tilt"]))
    return photos


def pointing04(bundle: Bundle, folder: Path) -> Figures:
    pipeline = Pipeline(bundle, detailed=True)
    found = []
    errors_deg = []
    gaze_errors_deg = []
    for path, true in photos_with_angles(folder).items():
        if abs(true.pan_deg) > MAX_PAN_DEG:
            continue
        faces = pipeline.step(next(read_frames(path)).pixels_bgr, 0, thorough=True).faces
        pipeline.close()
        head = faces[0].head if faces else None
        found.append(head is not None)
        if head:
            errors_deg.append((head.yaw - true.pan_deg, head.pitch - true.tilt_deg))
        if faces and faces[0].detail and (eyes := faces[0].detail.eyes):
            gaze_errors_deg.append(np.subtract((eyes.gaze_yaw_deg, eyes.gaze_pitch_deg), true))
    if not errors_deg:
        return {"not run": f"no photo with a face in {folder}"}
    yaw_deg, pitch_deg = np.abs(errors_deg).mean(axis=0)
    figures: Figures = {
        "faces found": share(found),
        "yaw error": f"{yaw_deg:.1f}°",
        "pitch error": f"{pitch_deg:.1f}°",
    }
    if gaze_errors_deg:
        yaw_deg, pitch_deg = np.abs(gaze_errors_deg).mean(axis=0)
        figures["photos with a gaze"] = str(len(gaze_errors_deg))
        figures["gaze yaw error"] = f"{yaw_deg:.1f}°"
        figures["gaze pitch error"] = f"{pitch_deg:.1f}°"
    return figures
