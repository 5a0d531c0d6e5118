from devices import camera, device, heard, state_dir, tell  # noqa: F401
