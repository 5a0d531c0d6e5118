import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.imaging.region import Region


@given(st.floats(-3.1, 3.1), st.floats(70, 130), st.booleans())
def test_a_point_in_a_patch_maps_back_to_where_it_was(angle_rad, side, mirrored):
    frame = np.zeros((200, 200, 3), np.uint8)
    frame[88:93, 108:113] = 255
    region = Region(100, 100, side, angle_rad, mirrored=mirrored)
    patch = region.cut(frame, 64, max_oversampling=4)[:, :, 0].astype(float)
    rows, columns = np.indices(patch.shape) + 0.5
    spot = np.array([(patch * columns).sum(), (patch * rows).sum()]) / patch.sum()
    assert region.to_frame(spot, 64) == pytest.approx([110, 90], abs=0.2)
