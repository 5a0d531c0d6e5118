"""What made `--out` slow on small pictures must not happen once for each."""

import os

import cv2

from studies import study


def test_more_photos_do_not_wait_for_the_disk_more_often(bundle, sample, tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    photos = [tmp_path / f"{number}.png" for number in range(6)]
    for photo, picture in zip(photos, sample, strict=False):
        cv2.imwrite(str(photo), picture)

    study(bundle, photos[:1], tmp_path / "one", cropped=True)
    for_one = len(synced)
    study(bundle, photos, tmp_path / "six", cropped=True)

    assert len(synced) - for_one == for_one
