"""The wheels that a board needs, gathered on any host."""

import base64
import hashlib
import io
import shutil
import sys
import zipfile
from collections.abc import Iterable, Mapping
from email import message_from_bytes
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import mien
from mien.common.errors import MienError
from mien.deploy.layout import NUMPY_BY_PYTHON, firmware_bytes, firmware_file
from mien.deploy.programs import run

OPENCV = "4.11.0.86"  # the last that takes NumPy 1; one wheel of it serves all four
OLDEST_GLIBC_MINOR = 35  # JetPack 6's
_PACKAGE = Path(mien.__file__).parent


def _needed(lines: Iterable[str], python: str, machine: str) -> dict[str, str]:
    """Those of the requirements that hold on the board, by name, without their markers."""
    board = {
        **{"python_version": python, "python_full_version": f"{python}.0", "extra": ""},
        **{"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"},
        "platform_machine": machine,
    }
    needed = {}
    for requirement in map(Requirement, lines):
        if not requirement.marker or requirement.marker.evaluate(board):
            requirement.marker = None
            needed[str(canonicalize_name(requirement.name))] = str(requirement)
    return needed


def _requirements_of(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        name = min((n for n in archive.namelist() if n.endswith(".dist-info/METADATA")), key=len)
        return message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])


def download_wheels(python: str, machine: str, folder: Path) -> list[Path]:
    tags = ["manylinux2014", *(f"manylinux_2_{n}" for n in range(17, OLDEST_GLIBC_MINOR + 1))]
    pip = [
        *(sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"),
        *("--only-binary=:all:", "--implementation=cp", f"--python-version={python}"),
        *(f"--platform={tag}_{machine}" for tag in tags),
        *(
            f"--dest={folder}",
            f"numpy=={NUMPY_BY_PYTHON[python]}",
            f"opencv-python-headless=={OPENCV}",
        ),
    ]
    wanted = _needed(distribution("mien").requires or [], python, machine)
    # pip judges markers by the host's Python, so it leaves out what only the board's one needs.
    while True:
        shutil.rmtree(folder, ignore_errors=True)
        try:
            run(*pip, *wanted.values())
        except MienError as error:
            raise MienError(f"pip cannot fetch the wheels; is the network up? ({error})") from error
        wheels = sorted(folder.glob("*.whl"))
        needed = _needed((r for wheel in wheels for r in _requirements_of(wheel)), python, machine)
        missing = needed.keys() - {canonicalize_name(w.name.split("-")[0]) for w in wheels}
        if not missing:
            return wheels
        wanted |= {name: needed[name] for name in missing}


def zipped(members: Mapping[str, bytes]) -> bytes:
    """The same members always give the same bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content)
    return buffer.getvalue()


def package_files() -> dict[str, bytes]:
    """The mien that is running, however it was installed."""
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in _PACKAGE.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    # By kind, so that a filled-in device file in a checkout's firmware_config/ stays behind.
    for pattern in ("*.service", "*.sh", "*.example.toml"):
        for path in firmware_file("").glob(pattern):
            files[f"mien/deploy/firmware_config/{path.name}"] = firmware_bytes(path.name)
    return dict(sorted(files.items()))


def own_wheel(files: Mapping[str, bytes]) -> tuple[str, bytes]:
    """The name and the content of a wheel that holds the package's `files`."""
    installed, info = distribution("mien"), f"mien-{mien.__version__}.dist-info"
    members = dict(files)
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE", "licenses/NOTICE.md"):
        members[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    record = ""
    for name, content in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(content)}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    return f"mien-{mien.__version__}-py3-none-any.whl", zipped(members)
