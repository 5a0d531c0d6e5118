from dataclasses import replace

import pytest

from mien.analysis.bundle import DEFAULT_BUNDLE, write_bundle
from mien.analysis.face.learnt import built_in_files
from mien.common.errors import MienError
from mien.deploy.host.own_wheel import package_files
from mien.deploy.host.standalone import standalone
from mien.deploy.host.terms.items import forbids_commerce
from mien.deploy.host.terms.known import package_items
from support import ROOT, assert_refused, mien


def test_every_file_of_miens_has_known_terms_that_the_notice_agrees_with():
    items = package_items(package_files())
    assert [item.name for item in items if item.use == "unknown"] == []
    notice = (ROOT / "NOTICE.md").read_text(encoding="utf-8")
    for item in items:
        if item.use == "non-commercial":
            assert item.name.rpartition("/")[2] in notice


def test_the_installation_the_bundle_and_a_kit_are_not_for_commercial_use(bare_kit):
    listings = [mien("terms", *file).stdout for file in ([], [DEFAULT_BUNDLE], [bare_kit])]
    for listing in listings:
        assert "FER2013's images come with no licence" in listing
        assert listing.splitlines()[-1].startswith("NOT for commercial use")
    assert "x264 and x265 under the GPL" in listings[0]
    assert "mien/data/sample.mp4  [non-commercial]" in listings[2]


@pytest.mark.parametrize(
    ("terms", "is_forbidden"),
    [
        ("AffectNet: non-commercial research only.", True),
        ("CC-BY-NC-4.0", True),
        ("PolyForm Noncommercial 1.0", True),
        ("for academic purposes only", True),
        ("No commercial use", True),
        ("May not be used commercially", True),
        ("You can't use it in commercial products", True),
        ("Commercial use is prohibited", True),
        ("Only for research", True),
        ("for personal use, teaching and evaluation only", True),
        ("Acme's research recordings, with consent, for Acme's products", False),
        ("No warranty. Commercial use is allowed", False),
        ("FairFace: with credit (CC BY 4.0).", False),
        ("for commercial use and research", False),
    ],
)
def test_terms_that_forbid_commerce_are_recognized(terms, is_forbidden):
    assert forbids_commerce(terms) == is_forbidden


def with_terms(bundle, terms, path, **changes):
    description = bundle.description.model_copy(update={"terms": terms})
    with path.open("wb") as file:
        write_bundle(replace(bundle, description=description, **changes), file)
    return path


def test_a_bundle_without_face_models_is_bound_by_the_built_in_ones(bundle, tmp_path):
    path = with_terms(bundle, "MIT.", tmp_path / "mine.mien")
    assert "built-in face models  [non-commercial]" in mien("terms", path).stdout
    assert_refused(mien("kit", "--standalone", "--bundle", path), "add [face_models]")


def test_a_bundles_own_words_cannot_hide_a_line_of_the_listing(bundle, tmp_path):
    erases_the_line_above = "\x1b[A\x1b[2K"
    path = with_terms(bundle, f"{erases_the_line_above}MIT.", tmp_path / "theirs.mien")
    assert r"    \x1b[A\x1b[2KMIT." in mien("terms", path).stdout.splitlines()


@pytest.mark.parametrize(
    "line",
    [
        "Network vgg_face: the terms of vgg-face.mat apply.",
        "The terms of the user's own faces apply.",
    ],
)
def test_terms_that_were_never_given_are_not_taken_for_open(bundle, tmp_path, line):
    path = with_terms(bundle, f"MIT.\n{line}", tmp_path / "mine.mien", face_files=built_in_files())
    assert mien("terms", path).stdout.splitlines()[-1].startswith("Cannot tell")
    assert_refused(mien("kit", "--standalone", "--bundle", path), line)


def test_the_default_bundle_makes_no_standalone_kit():
    assert_refused(mien("kit", "--standalone", "--bundle", DEFAULT_BUNDLE), "research use only")


def test_a_file_of_unknown_terms_stops_a_standalone_kit(bundle, tmp_path):
    own = {"face_files": built_in_files(), "sample": b"clip"}
    content = with_terms(bundle, "MIT.", tmp_path / "mine.mien", **own).read_bytes()
    with pytest.raises(MienError, match=r"mien/data/stray\.npz"):
        standalone(package_files() | {"mien/data/stray.npz": b""}, content)


@pytest.mark.parametrize("kept_bytes", [0, 5000])
def test_a_damaged_file_is_refused(tmp_path, kept_bytes):
    (tmp_path / "cut.mien").write_bytes(DEFAULT_BUNDLE.read_bytes()[:kept_bytes])
    assert_refused(mien("terms", tmp_path / "cut.mien"), "cut.mien", "want a bundle")
