"""Which disks `mien flash` refuses. tests/system/test_image.py writes to a real one."""

import pytest

from mien.deploy.host.flash import refusal

IMAGE_BYTES = 3 * 10**9
READER = {
    "name": "/dev/sdb",
    "type": "disk",
    "size": 32 * 10**9,
    "ro": False,
    "rm": True,
    "hotplug": True,
    "tran": "usb",
    "mountpoint": None,
    "parttype": None,
}
BUILT_IN = {"name": "/dev/nvme0n1", "rm": False, "hotplug": False, "tran": "nvme"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (BUILT_IN, "system disk"),
        ({"children": [READER | {"parttype": "c12a7328-f81f-11d2-ba4b-00a0c93ec93b"}]}, "system"),
        ({"children": [READER | {"children": [READER | {"mountpoint": "/"}]}]}, "mounted at /;"),
        ({"children": [READER | {"mountpoint": "[SWAP]"}]}, "mounted"),
        ({"type": "part"}, "not a whole card"),
        ({"ro": True}, "read-only"),
        ({"size": 0}, "the image needs 3.0"),
    ],
)
def test_what_lsblk_shows_to_be_no_free_card_is_refused(changes, words):
    assert words in refusal(READER | changes, IMAGE_BYTES)


def test_a_card_in_a_usb_reader_or_a_built_in_slot_is_accepted():
    built_in_slot = READER | BUILT_IN | {"name": "/dev/mmcblk0", "tran": None}
    assert refusal(READER, IMAGE_BYTES) is None
    assert refusal(built_in_slot, IMAGE_BYTES) is None
