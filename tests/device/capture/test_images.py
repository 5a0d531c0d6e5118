"""Photos, pages and animations, as phones and editors save them."""

import os
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from videos import Reading, noise, zero

# Four colours, in tiles and on its side with a tag that sets it upright, as an iPhone stores it.
HEIC = Path(__file__).with_name("quarters.heic")
GREYS = [Image.new("RGB", (64, 48), (level,) * 3) for level in (0, 100, 200)]


def encoded(picture, suffix):
    return cv2.imencode(suffix, picture)[1].tobytes()


def reading_of(path, content):
    path.write_bytes(content)
    return Reading(path)


def only_photo(reading):
    (frame,) = reading.frames
    assert frame.is_photo
    return frame.pixels_bgr


def grey_levels(reading):
    return pytest.approx([frame.pixels_bgr.mean() for frame in reading.frames], abs=3)


@pytest.mark.parametrize("name", ["a.JPG", "a.avif", "a.webp", "a.png", "a.tif"])
def test_a_photo_saved_sideways_is_set_upright(tmp_path, face, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    sideways = Image.fromarray(np.rot90(face)[..., ::-1])
    sideways.save(tmp_path / name, exif=exif)

    assert cv2.absdiff(only_photo(Reading(tmp_path / name)), face).mean() < 3


@pytest.mark.parametrize("name", ["IMG_0001.HEIC", "renamed.jpg"])
def test_an_iphones_photo_is_read_upright_in_its_colours(tmp_path, name):
    pixels = only_photo(reading_of(tmp_path / name, HEIC.read_bytes()))

    assert pixels.shape == (192, 128, 3)
    quarters_bgr = [[(0, 0, 255), (0, 255, 0)], [(255, 0, 0), (255, 255, 255)]]
    np.testing.assert_allclose(pixels[48::96, 32::64], quarters_bgr, atol=8)


@pytest.mark.parametrize(
    "form",
    [lambda p: p.astype(np.uint16) * 257, lambda p: cv2.cvtColor(p, cv2.COLOR_BGR2BGRA)],
    ids=["16 bits", "alpha"],
)
@pytest.mark.parametrize("name", ["visage é 顔 %d.PNG", os.fsdecode(b"caf\xe9.png")], ids=ascii)
def test_depth_alpha_and_the_name_change_nothing(tmp_path, face, form, name):
    reading = reading_of(tmp_path / name, encoded(form(face), ".png"))

    assert np.array_equal(only_photo(reading), face)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.avif", "a.gif"])
def test_an_animation_gives_every_frame_at_its_time(tmp_path, name):
    first, *rest = GREYS
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=[200, 500, 100])

    reading = Reading(tmp_path / name)

    assert reading.times_s == [0, 0.2, 0.7]
    assert grey_levels(reading) == [0, 100, 200]
    assert not any(frame.is_photo for frame in reading.frames)


def test_a_cut_off_animation_gives_its_frames_and_is_named(tmp_path):
    first, *rest = GREYS
    first.save(tmp_path / "a.png", save_all=True, append_images=rest)
    content = (tmp_path / "a.png").read_bytes()

    reading = reading_of(tmp_path / "a.png", content[: content.rindex(b"fdAT") + 20])

    assert grey_levels(reading) == [0, 100]
    assert "cut off" in reading.fault


def test_each_page_of_a_tiff_is_a_photo(tmp_path):
    first, *rest = GREYS
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)

    reading = Reading(tmp_path / "a.tif")

    assert grey_levels(reading) == [0, 100, 200]
    assert [(frame.index, frame.is_photo) for frame in reading.frames] == [
        (page, True) for page in range(3)
    ]


def test_an_editors_long_history_in_a_png_changes_nothing(tmp_path):
    history = PngImagePlugin.PngInfo()
    history.add_text("history", "step " * 500_000, zip=True)
    GREYS[1].save(tmp_path / "a.png", pnginfo=history)

    assert grey_levels(Reading(tmp_path / "a.png")) == [100]


def test_the_depth_map_in_a_phones_jpeg_is_no_page(tmp_path):
    GREYS[2].save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=GREYS[:1])

    assert grey_levels(Reading(tmp_path / "a.jpg")) == [200]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".bmp", ".heic"])
def test_a_cut_off_image_is_refused(tmp_path, face, suffix):
    content = HEIC.read_bytes() if suffix == ".heic" else encoded(face, suffix)

    reading = reading_of(tmp_path / f"a{suffix}", content[: len(content) * 3 // 4])

    assert reading.frames == []
    assert "cut off" in reading.fault


def test_a_jpeg_with_a_part_missing_is_refused_whatever_its_name(tmp_path, face):
    content = encoded(face, ".jpg")

    reading = reading_of(tmp_path / "photo", content[: len(content) // 2] + content[-2000:])

    assert "damaged" in reading.fault


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side_px", [12_000, 60_000])
def test_an_image_past_the_limit_is_refused_by_its_header(tmp_path, face, side_px):
    content = bytearray(encoded(face, ".png"))
    content[16:24] = struct.pack(">II", side_px, side_px)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))

    assert "120 megapixels" in reading_of(tmp_path / "huge.png", content).fault


@pytest.mark.parametrize("name", ["a.webp", "a.avif", "a.tif"])
def test_a_photo_with_a_hole_is_refused_and_padded_metadata_is_none(name, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.MakerNote] = bytes(10_000)
    photo = Image.fromarray(noise(1, height=256, width=256)[0])
    photo.save(tmp_path / name, exif=exif, speed=10, compression="tiff_lzw")

    assert Reading(tmp_path / name).fault == ""
    assert "damaged" in Reading(zero(tmp_path / name, 0.5, 0.8)).fault


def test_the_zeros_of_a_plain_lossless_webp_are_no_hole(tmp_path):
    photo = Image.new("RGB", (1000, 1000), "white")
    photo.paste(Image.fromarray(noise(1)[0]))
    photo.save(tmp_path / "a.webp", lossless=True, method=0)

    assert bytes(4096) in (tmp_path / "a.webp").read_bytes()
    assert Reading(tmp_path / "a.webp").fault == ""
