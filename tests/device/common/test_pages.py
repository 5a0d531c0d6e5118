"""Pages that are let go leave the process's memory, and return unharmed."""

import mmap
import subprocess
import sys
from pathlib import Path

import pytest

from mien.common.pages import release_data_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked")
FILE_BYTES = 4 << 20

# In a process of its own, which has no other thread.
RELEASING = """
from pathlib import Path
import cv2, numpy, mien.analysis.pipeline
from mien.common.pages import release_libraries

def mapped_pages():
    return int(Path("/proc/self/statm").read_text().split()[2])

before = mapped_pages()
release_libraries()
print(mapped_pages() / before, cv2.mean(numpy.full((4, 4), 7, numpy.uint8))[0])
"""


def mapped_bytes():
    return int(Path("/proc/self/statm").read_text().split()[2]) * mmap.PAGESIZE


def test_libraries_shrink_and_go_on_working():
    printed = subprocess.check_output([sys.executable, "-c", RELEASING], text=True)
    share_left, mean = map(float, printed.split())
    assert share_left < 0.6
    assert mean == 7


def test_a_data_file_is_let_go_and_can_be_read_again(tmp_path):
    path = tmp_path / "a model.tflite"
    content = b"weights " * (FILE_BYTES // 8)
    path.write_bytes(content)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert mapped[:] == content
        before = mapped_bytes()
        release_data_file(path)
        assert before - mapped_bytes() > FILE_BYTES / 2
        assert mapped[:] == content
