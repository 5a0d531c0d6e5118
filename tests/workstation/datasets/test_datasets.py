import gzip
import shutil
import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.expression.labels import EXPRESSIONS
from mien.analysis.imaging.crop import CropFormat
from mien.common.errors import MienError
from mien_export.datasets import affectnet
from mien_export.datasets.read import read_dataset
from mien_export.datasets.table import read_columns
from mien_export.datasets.unlabelled import list_photos, read_photos
from mien_export.recipes.data import DataRecipe
from support import write_video

TWO = {"glad": ("happiness", 12), "plain": ("neutral", 12)}


def read(root, kind="folder", shape=None, **settings):
    return read_dataset(DataRecipe(kind=kind, **settings), root, shape or CropFormat())


def changed_fer(data, folder, name, change):
    for path in (data / "fer").iterdir():
        text = path.read_text()
        (folder / path.name).write_text(change(text) if path.name == name else text)
    return folder


def test_fer2013s_numbers_mostly_agree_with_fer_plus(data, fer):
    own = read(data, "fer2013")
    label_of = dict(zip(map(bytes, own.train.crops), own.train.labels, strict=True))
    agreed = [label_of[bytes(crop)] for crop in fer.train.crops] == fer.train.labels
    assert own.labels == EXPRESSIONS[:7]
    assert agreed.mean() > 0.55


@pytest.mark.parametrize("packing", ["gz", "zip", "spreadsheet"])
def test_fer_reads_the_same_however_it_was_saved(data, fer, tmp_path, packing):
    text = (data / "fer/fer2013.csv").read_text()
    shutil.copy(data / "fer/fer2013new.csv", tmp_path)
    if packing == "gz":
        (tmp_path / "fer2013.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    elif packing == "zip":
        with zipfile.ZipFile(tmp_path / "fer2013.csv.zip", "w") as archive:
            archive.writestr("fer2013.csv", text)
    else:
        saved = "\ufeffFaces;;\n\n" + text.upper().replace(",", ";") + ";;\n"
        (tmp_path / "FER2013.CSV").write_text(saved, newline="\r\n")
    assert read(tmp_path, "fer+").fingerprint == fer.fingerprint


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("fer2013new.csv", lambda text: text[: text.rindex("\n", 0, -1) + 1], "row for row"),
        ("fer2013new.csv", lambda text: text.replace(",0,", ",x,", 1), "line 2: want a count"),
        ("fer2013.csv", lambda text: text[:-2000], "cut short"),
        ("fer2013.csv", lambda text: text.replace("pixels", "image"), "no column 'pixels'"),
        ("fer2013.csv", lambda text: text.replace("Training", "Other"), "unknown usage 'Other'"),
        ("fer2013.csv", lambda text: text.replace("\n3,", "\n9,"), "unknown emotion '9'"),
    ],
)
def test_faulty_fer_files_are_named(data, tmp_path, name, change, message):
    with pytest.raises(MienError, match=message):
        read(changed_fer(data, tmp_path, name, change), "fer+")


@given(st.sampled_from(",;\t|"), st.integers(0, 3), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_table_gives_its_cells_and_true_line_numbers(tmp_path_factory, mark, above, end, bom):
    titles = ["A title"] * above
    header = f"Extra{mark} First Name {mark}AGE"
    row = f'x{mark}"a{mark}b"{mark} 7'
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_bytes(end.join([*titles, header, "", row]).encode("utf-8-sig" if bom else "utf-8"))
    rows = list(read_columns(path, ["age", "first_name"]))
    assert rows == [(above + 3, ["7", f"a{mark}b"])]


def test_class_folders_are_read_under_their_usual_names(sorted_faces):
    names = {"Angry": "anger", "1": "disgust", "fear": "fear", "HAPPY": "happiness"}
    names |= {"neutral": "neutral", "sad": "sadness", "surprised": "surprise"}
    folders = {f"archive/Train/{folder}": (label, 7) for folder, label in names.items()}
    root = sorted_faces(folders | {"archive/test/happy": ("happiness", 3)})
    (root / "archive/Train/fear/Thumbs.db").write_text("stray")
    dataset = read(root, "fer2013")
    assert np.bincount(dataset.train.labels).tolist() == [6] * 7
    assert np.bincount(dataset.validation.labels).tolist() == [1] * 7
    assert dataset.test.labels.tolist() == [EXPRESSIONS.index("happiness")] * 3


def test_crops_are_taken_whole_and_the_split_survives_a_move(sorted_faces, fer, tmp_path):
    root = sorted_faces(TWO)
    dataset = read(root)
    assert dataset.labels == ("glad", "plain")
    assert {crop.tobytes() for crop in dataset.train.crops} <= {*map(bytes, fer.train.crops)}
    assert read(root.rename(tmp_path / "elsewhere")).fingerprint == dataset.fingerprint


def test_faces_are_found_in_clips_and_photos(tmp_path, sample, face, caplog):
    for label, start in (("calm", 0), ("afraid", 56)):
        (tmp_path / label).mkdir()
        for index in range(3):
            write_video(tmp_path / label / f"{index}.mp4", sample[start + 8 * index :][:8])
    cv2.imwrite(str(tmp_path / "calm/photo.JPG"), face)
    cv2.imwrite(str(tmp_path / "calm/blank.png"), 0 * face)
    dataset = read(tmp_path, shape=CropFormat(size_px=64, colour=True))
    assert dataset.train.crops.shape[1:] == (64, 64, 3)
    assert len(dataset.train) + len(dataset.validation) == 6 * 4 + 1
    assert "blank.png" in caplog.text
    assert dataset.train.crops.mean() < face.mean() - 30  # the face, without its white ground


@pytest.mark.parametrize(
    ("folders", "fault", "settings", "message"),
    [
        (TWO | {"rare": ("anger", 3)}, None, {}, "the class rare has 2 faces"),
        (TWO, "glad/cut.png", {}, r"cut\.png: the image is damaged"),
        (TWO, "loose.png", {}, r"loose\.png: has no label"),
        (
            TWO,
            None,
            {"labels": ["glad", "flat"]},
            "plain: unknown label; the labels are glad, flat",
        ),
        (TWO | {"empty": ("anger", 0)}, None, {}, "empty: no image or video"),
        ({"glad": ("happiness", 9)}, None, {}, "a folder for each label, at least two"),
        (
            {f"train/{k}": v for k, v in TWO.items()} | {"val/gald": TWO["glad"]},
            None,
            {},
            "gald: unk",
        ),
        (TWO, None, {"kind": "affectnet8"}, "want AffectNet's train_set"),
    ],
)
def test_a_faulty_folder_is_named(sorted_faces, folders, fault, settings, message):
    root = sorted_faces(folders)
    if fault:
        (root / fault).write_bytes((root / "glad/1.png").read_bytes()[:200])
    with pytest.raises(MienError, match=message):
        read(root, **settings)


def affectnet_tree(root, layout):
    """Fifteen pictures for each number up to 10. A face's grey level is 20 times its number."""
    for split, folder in (("training", "train_set"), ("validation", "val_set")):
        rows = [
            "subDirectory_filePath,face_x,face_y,face_width,face_height,facial_landmarks,expression"
        ]
        for index in range(15 * 11):
            number = index % 11
            picture = np.full((90, 90), 255, np.uint8)
            picture[10:70, 20:80] = 20 * number
            if layout == "lists":
                path = root / "Manually_Annotated_Images" / folder / f"{index}.png"
                rows.append(f"{folder}/{path.name},20,10,60,60,1.5;2.5,{number}")
            else:
                path = root / folder / "images" / f"{index}.jpg"
                picture = picture[10:70, 20:80]
                (root / folder / "annotations").mkdir(parents=True, exist_ok=True)
                np.save(root / folder / "annotations" / f"{index}_exp.npy", str(number))
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), picture)
        if layout == "lists":
            (root / f"{split}.csv").write_text("\n".join([*rows, "a/b.jpg,NULL,NULL,NULL,NULL,,1"]))


@pytest.mark.parametrize(("layout", "classes"), [("lists", 8), ("arrays", 7)])
def test_affectnet_in_both_layouts_with_its_cap(tmp_path, monkeypatch, layout, classes):
    affectnet_tree(tmp_path / "AffectNet", layout)
    monkeypatch.setattr(affectnet, "MOST_A_CLASS", 6)
    dataset = read(tmp_path, f"affectnet{classes}")
    assert np.bincount(dataset.train.labels).tolist() == [6] * classes
    assert np.bincount(dataset.validation.labels).tolist() == [15] * classes
    numbers = np.rint(dataset.train.crops.mean(axis=(1, 2)) / 20).astype(int)
    named = dict(zip(numbers.tolist(), np.array(dataset.labels)[dataset.train.labels], strict=True))
    assert [named[n] for n in (2, 3, 4, 6)] == ["sadness", "surprise", "fear", "anger"]


def test_affectnets_table_as_pandas_saves_it_loses_no_row(tmp_path):
    (tmp_path / "Manually_Annotated_Images").mkdir()
    header = "subDirectory_filePath,face_x,face_y,face_width,face_height,expression\n"
    (tmp_path / "validation.csv").write_text(header)
    table = tmp_path / "training.csv"
    table.write_text(header + "a.jpg,5.0,5.0,1899.0,1899.0,1.0\nb.jpg,,,,,1.0")
    (listed,) = affectnet.list_affectnet(tmp_path, 8).train
    assert (listed.label, listed.box) == (EXPRESSIONS.index("happiness"), (5, 5, 1899, 1899))

    table.write_text(header + 'a.jpg,5,5,"1,899","1,899",1')
    with pytest.raises(MienError, match="line 2: want plain whole numbers"):
        affectnet.list_affectnet(tmp_path, 8)


def test_affectnets_broken_image_is_named_and_left_out(tmp_path, caplog):
    affectnet_tree(tmp_path, "arrays")
    (tmp_path / "train_set/images/0.jpg").write_bytes(b"")
    assert len(read(tmp_path, "affectnet8").train) == 15 * 8 - 1
    assert "0.jpg" in caplog.text


def test_affectnet_with_many_broken_images_is_refused(tmp_path):
    affectnet_tree(tmp_path, "arrays")
    for index in range(5):
        (tmp_path / f"train_set/images/{index}.jpg").unlink()
    with pytest.raises(MienError, match="mend or remove"):
        read(tmp_path, "affectnet8")


def test_only_fairfaces_odd_numbers_are_distilled_on(data):
    photos = list_photos(None, data)
    assert sorted(int(photo.stem) for photo in photos) == list(range(1, 41, 2))
    crops = read_photos(photos, CropFormat())
    assert crops.shape[1:] == (48, 48)
    assert len(crops) >= 15


def test_without_fairface_there_are_no_photos_but_a_named_folder_needs_some(tmp_path):
    assert list_photos(None, tmp_path) == []
    with pytest.raises(MienError, match=r"holds no photos; check the recipe's distillation\.path"):
        list_photos(tmp_path, None)
