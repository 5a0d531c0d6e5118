"""Head pose, on Pointing'04."""

import re
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.pipeline import Pipeline
from mien.capture.files import read_frames
from mien_export.evaluation.counts import Figures, share

MAX_PAN_DEG = 45


def photos_with_angles(folder: Path) -> dict[Path, tuple[int, int]]:
    """Each photo's pan and tilt in degrees, from its name."""
    names = {path: re.search(r"([+-]\d+)([+-]\d+)$", path.stem) for path in folder.glob("**/*.jpg")}
    return {path: (int(found[2]), int(found[1])) for path, found in sorted(names.items()) if found}


def pointing04(bundle: Bundle, folder: Path) -> Figures:
    pipeline, found, errors = Pipeline(bundle), [], []
    for path, (pan_deg, tilt_deg) in photos_with_angles(folder).items():
        if abs(pan_deg) > MAX_PAN_DEG:
            continue
        faces = pipeline.step(next(read_frames(path)).pixels_bgr, 0).faces
        pipeline.close()
        found.append(bool(faces))
        if faces and (head := faces[0].head):
            errors.append((head.yaw - pan_deg, head.pitch - tilt_deg))
    if not errors:
        return {"not run": f"no photo with a face in {folder}"}
    yaw, pitch = np.abs(errors).mean(axis=0)
    return {"faces found": share(found), "yaw error": f"{yaw:.1f}°", "pitch error": f"{pitch:.1f}°"}
