from scripted_page import device  # noqa: F401
