import hashlib
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.analysis.bundle import DEFAULT_BUNDLE, read_bundle, write_bundle
from mien.analysis.face import model_files
from mien.common.errors import MienError


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def altered(folder, members=None, rehash=True, **manifest):
    content = members_of(DEFAULT_BUNDLE) | (members or {})
    manifest = json.loads(content.pop("manifest.json")) | manifest
    if rehash:
        manifest["sha256"] = {name: hashlib.sha256(b).hexdigest() for name, b in content.items()}
    with zipfile.ZipFile(folder / "altered.mien", "w") as archive:
        for name, member in {"manifest.json": json.dumps(manifest), **content}.items():
            archive.writestr(name, member)
    return folder / "altered.mien"


def test_what_is_read_is_written_back_unchanged(bundle):
    write_bundle(bundle, buffer := io.BytesIO())
    assert members_of(buffer) == members_of(DEFAULT_BUNDLE)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3}, "format 3.*update mien"),
        ({"features_version": 0}, "trained on features 0"),
        ({"face_models": "other"}, "from other"),
        ({"labels": ["a", "b"]}, "do not fit"),
        ({"parts": [{"name": "vgg"}]}, "damaged"),
        ({"temperature": 0}, "temperature"),
        ({"members": {"networks/vgg.tflite": b"x"}, "rehash": False}, "vgg.tflite does not match"),
        ({"members": {"networks/vgg.tflite": b"not a model"}}, "damaged"),
        ({"members": {"cascade/bias.npy": npy(np.array({}, dtype=object))}}, "allow_pickle"),
        ({"members": {"cascade/bias.npy": npy(np.float32("nan"))}}, "not finite"),
        ({"members": {"bank/labels.npy": npy(np.zeros(3, np.uint8))}}, "labels: want"),
    ],
)
def test_a_bundle_that_does_not_fit_is_refused(tmp_path, changes, message):
    with pytest.raises(MienError, match=message):
        read_bundle(altered(tmp_path, **changes))


@settings(max_examples=25)
@given(st.floats(0, 0.999), st.booleans())
def test_damage_anywhere_is_refused_or_harmless(bundle, tmp_path_factory, where, cut):
    content = bytearray(DEFAULT_BUNDLE.read_bytes())
    offset = int(where**3 * len(content))
    content[offset:] = b"" if cut else bytes([content[offset] ^ 0xFF]) + content[offset + 1 :]
    path = tmp_path_factory.getbasetemp() / "damaged.mien"
    path.write_bytes(content)
    try:
        write_bundle(read_bundle(path), outcome := io.BytesIO())
    except MienError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "damaged.mien: not a bundle, or a damaged one" in outcome
    else:
        assert members_of(outcome) == members_of(DEFAULT_BUNDLE)


def test_a_bundle_that_unpacks_past_the_limit_is_refused(tmp_path):
    with (
        zipfile.ZipFile(
            tmp_path / "bomb.mien", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("manifest.json", "w") as member,
    ):
        for _ in range(257):
            member.write(bytes(1 << 20))
    with pytest.raises(MienError, match="larger than the 256 MB"):
        read_bundle(tmp_path / "bomb.mien")


@pytest.mark.parametrize("content", [None, b"cut short"])
def test_a_missing_face_model_names_the_remedy(tmp_path, content):
    mesh = model_files.MESH._replace(path=tmp_path / "face_landmark.tflite")
    if content:
        mesh.path.write_bytes(content)
    with pytest.raises(MienError, match=r"face_landmark\.tflite.*install mien again"):
        mesh.checked_path()
