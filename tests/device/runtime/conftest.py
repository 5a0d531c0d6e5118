from clocks import clock  # noqa: F401
from devices import camera, device, heard, state_dir, tell  # noqa: F401
