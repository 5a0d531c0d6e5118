"""Which camera a request is about."""

from flask import abort, current_app, request

from mien.web.cameras import Camera, Cameras

CAMERAS = "MIEN_CAMERAS"


def all_cameras() -> Cameras:
    cameras: Cameras = current_app.config[CAMERAS]
    return cameras


def asked_name() -> str:
    return request.args.get("camera") or all_cameras().names[0]


def asked_camera() -> Camera:
    cameras = all_cameras()
    name = asked_name()
    if name not in cameras.names:
        abort(404, f"There is no such camera. Choose one of {', '.join(cameras.names)}.")
    camera = cameras.running(name)
    if camera is None:
        abort(503, f"{name} is not running. If it does not start, mien's log says why.")
    return camera
