from dataclasses import replace

import pytest

from mien.analysis.bundle import write_bundle
from mien.common.errors import MienError
from mien.deploy.board.self_test import self_test


def test_a_bundle_whose_features_are_the_same_for_every_face_fails(bundle, tmp_path):
    projection = bundle.features.projection
    one_axis = projection.axes.copy()
    one_axis[:, 1:] = 0
    far_mean = projection.mean - 100 * one_axis[:, 0]
    collapsed = replace(projection, axes=one_axis, mean=far_mean)
    path = tmp_path / "collapsed.mien"
    with path.open("wb") as file:
        write_bundle(replace(bundle, features=replace(bundle.features, projection=collapsed)), file)

    with pytest.raises(MienError, match=r"collapsed\.mien: fails the self-test"):
        self_test(path)
