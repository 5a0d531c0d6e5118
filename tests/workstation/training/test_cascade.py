import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mien.analysis.anxiety.cascade import NO_EVIDENCE_LOGIT
from mien.analysis.anxiety.features import Reference, window_features
from mien.analysis.anxiety.windows import Window
from mien.analysis.bundle import read_bundle
from mien.capture.files import read_frames
from mien.common.errors import MienError
from mien_export.evaluation.alerts.folds import cascades_by_person, window_scores
from mien_export.training.cascade import swarm, tuning
from mien_export.training.cascade.averaging import MOST_SUPPORT_VECTORS, averaged
from mien_export.training.cascade.episodes import Episode
from mien_export.training.cascade.examples import Examples, examples_of
from mien_export.training.cascade.fit import DRAWS, fit_cascade
from mien_export.training.cascade.span_episodes import episodes_of
from mien_export.training.cascade.spans import read_spans
from support import data_folder, json_lines, mien, write_video

QUICK = 'extends = "default"\ncascade = { particles = 4, iterations = 3 }'
TABLE = """file,start,end,label,person
a.mp4,0,12.5,calm,Zoë
a.mp4,12.5,75,anxious,Zoë
b.mp4,0,12,calm,Bo
b.mp4,12,20,anxious,Bo
"""


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_the_swarm_finds_a_bowls_bottom_and_never_loses_its_best(seed):
    rng = np.random.default_rng(seed)
    bottom, start = rng.uniform(0.1, 0.9, 3), rng.random((12, 3))
    best, history = swarm.minimize(lambda at: np.square(at - bottom).sum(), start, 40, rng)
    assert best == pytest.approx(bottom, abs=0.03)
    assert (np.diff([least for least, _ in history]) <= 0).all()


def test_particles_start_at_rest():
    tried = []
    swarm.minimize(
        lambda at: tried.append(at.copy()) or 0, np.full((1, 2), 0.3), 3, np.random.default_rng(0)
    )
    assert np.array(tried).tolist() == [[0.3, 0.3]] * 3


@pytest.mark.parametrize("fitness", ["folds", "support_vectors"])
def test_the_swarm_keeps_the_telling_features_and_drops_a_loud_one(recipe, fitness):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(240, 4)) * (0.5, 0.5, 5, 0.1)
    anxious = features[:, 0] * features[:, 1] > 0
    examples = Examples(features, anxious, np.ones(240), np.arange(240) % 6, np.arange(240))
    settings = recipe.cascade.model_copy(
        update={"fitness": fitness, "particles": 10, "iterations": 6}
    )
    first, again = (tuning.by_swarm(examples, settings, seed=1) for _ in range(2))
    assert first.axes.any(axis=1)[:3].tolist() == [True, True, False]
    assert first.record == again.record


def made_up_episodes(obstruction=None, weight=1.0, windows=26):
    """Six people, whose anxious samples lie a little higher than their calm ones."""
    rng = np.random.default_rng(0)
    episodes = []
    for person, anxious in np.ndindex(6, 2):
        samples = rng.normal(size=(windows, 8, 66)) + 0.25 * anxious
        theirs = [Window(0.0, rows, obstruction) for rows in samples]
        episodes.append(Episode(person, bool(anxious), theirs, [np.zeros(66)], weight))
    return episodes


def test_the_devices_last_stage_is_the_mean_of_scikit_learns_svms(recipe, monkeypatch):
    fitted = []
    fit = SVC.fit

    def noting_fit(svm, *arguments, **options):
        fitted.append(svm)
        return fit(svm, *arguments, **options)

    monkeypatch.setattr(SVC, "fit", noting_fit)
    episodes = made_up_episodes()
    cascade, _ = fit_cascade(episodes, recipe.cascade, 0, tuning.pca_rbf)
    reference = Reference(np.zeros(66), personal=1.0)
    windows = [*episodes[0].windows, *episodes[1].windows]
    rows = np.array([cascade.standardize(window_features(w, reference)) for w in windows])
    decisions = [svm.decision_function(rows @ cascade.rbf_axes) for svm in fitted[-DRAWS:]]
    theirs = np.mean(decisions, axis=0)
    assert np.corrcoef(cascade.last_logits(rows), theirs)[0, 1] > 0.99999


def test_fewer_support_vectors_give_nearly_the_same_mean():
    rng = np.random.default_rng(0)
    svms = []
    for _ in range(3):
        points = rng.normal(0, 0.3, (2000, 6))
        is_outside = np.linalg.norm(points, axis=1) + rng.normal(0, 0.2, 2000) > 0.7
        svms.append(SVC(gamma=1).fit(points, is_outside))
    mean = averaged(svms, seed=0)
    assert len(mean.vectors) == MOST_SUPPORT_VECTORS < sum(len(svm.support_) for svm in svms) / 2

    probes = rng.normal(0, 0.3, (200, 6))
    wanted = np.mean([svm.decision_function(probes) for svm in svms], axis=0)
    decisions = rbf_kernel(probes, mean.vectors, gamma=1) @ mean.weights + mean.bias
    assert decisions == pytest.approx(wanted, abs=0.02)


def test_a_hidden_part_is_judged_only_if_it_was_learnt_and_never_by_its_own_states(recipe):
    calm, anxious, *_ = masked = made_up_episodes("mouth_hidden")
    cascade, _ = fit_cascade(made_up_episodes() + masked, recipe.cascade, 0, tuning.untuned)
    assert window_scores(cascade, anxious).mean() > window_scores(cascade, calm).mean() + 0.3
    assert not cascade.hidden_weights[0, :4].any()
    assert cascade.hidden_biases[1] <= NO_EVIDENCE_LOGIT


def test_drawing_fewer_windows_keeps_what_each_episode_weighs():
    heavy = made_up_episodes(weight=1.0, windows=800)
    light = made_up_episodes(weight=0.1, windows=800)
    examples = examples_of(heavy + light, np.zeros(66), seed=0)
    assert len(examples.weights) < 10_400
    is_light = examples.episodes >= len(heavy)
    assert examples.weights[is_light].sum() / examples.weights.sum() == pytest.approx(1 / 11, 0.15)
    assert examples.weights[examples.anxious].sum() == pytest.approx(len(examples.weights) / 2)


def test_nobody_is_judged_by_a_cascade_that_saw_them():
    def people_seen(known):
        return {episode.person for episode in known}, None

    cascades = cascades_by_person(made_up_episodes(), people_seen, most_folds=4)
    assert sorted(cascades) == [*range(6)]
    assert all(person not in seen and len(seen) == 4 for person, seen in cascades.items())


def spans_in(folder, content):
    for name in ("a.mp4", "b.mp4"):
        (folder / name).touch()
    (folder / "spans.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [
        (s.video.name, s.start_s, s.end_s, s.anxious, s.person)
        for s in read_spans(folder / "spans.csv", folder)
    ]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", ";").replace("12.5", "12,5").replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        "\ufeffStudy 4,,,,\n,,,,\n" + TABLE.upper().replace("\n", "\n,,,,\n"),
        TABLE.replace("75", "1:15").replace(",12,", ",0:00:12,").replace("start", "Start time (s)"),
        TABLE.replace(",", ", ").replace("anxious", "Fear").replace("\n", "\r"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert spans_in(tmp_path, content) == spans_in(tmp_path, TABLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12.5,75", "12,75", "row 3: overlaps row 2"),
        ("12,20", "20,12", "row 5: its end is not after"),
        ("b.mp4,12", "c.mp4,12", "row 5: no file 'c.mp4'"),
        ("75", "soon", "row 3: 'soon' is no time"),
        ("12.5,75", "12,5,75", "line 3 has more cells"),
        ("20,anxious", "20,meh", "row 5: unknown label 'meh'"),
        ("anxious", "calm", "has no anxious span"),
        ("Bo", "zoë", "only one person"),
        ("calm,Bo", "calm,Al", "bo has no calm span"),
        (",person", ",who", "no column 'person'"),
        ("file,", "PK\x03\x04", "save its sheet as CSV"),
    ],
)
def test_a_faulty_table_names_the_row_or_the_cause(tmp_path, old, new, message):
    with pytest.raises(MienError, match=message):
        spans_in(tmp_path, TABLE.replace(old, new))


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Each has 12 s of calm, then 12 s of fear. Actors 3 and 4 share one, and 3 stays calm."""
    folder = tmp_path_factory.mktemp("videos")

    def acted(actor, *codes):
        found = (
            sorted(data_folder().glob(f"ravdess/**/02-01-0{c}-*-{actor:02}.mp4"))[-4:]
            for c in codes
        )
        return [
            p
            for paths in found
            for p in [f.pixels_bgr for path in paths for f in read_frames(path)][:48]
        ]

    for actor in (1, 2, 5, 6):
        write_video(folder / f"{actor}.mp4", acted(actor, 1, 6))
    write_video(
        folder / "pair.mp4", map(np.hstack, zip(acted(3, 1, 2), acted(4, 1, 6), strict=True))
    )
    rows = [f"{n}.mp4,0,12,calm,p{n},\n{n}.mp4,12,24,anxious,p{n},\n" for n in (1, 2, 5, 6)]
    rows += [
        "pair.mp4,0,24,calm,p3,left\npair.mp4,0,12,calm,p4,right\npair.mp4,12,24,anxious,p4,2\n"
    ]
    return folder, "file,start,end,label,person,face\n" + "".join(rows)


def test_a_users_own_spans_give_a_bundle_that_alerts(workstation, videos, tmp_path, story):
    (tmp_path / "study.csv").write_text(videos[1])
    workstation("cascade", "--data", videos[0], "--spans", tmp_path / "study.csv", recipe=QUICK)
    figures = json.loads((tmp_path / "dist/study-cascade.json").read_text())
    assert sorted(figures["by person"]) == ["p1", "p2", "p3", "p4", "p5", "p6"]
    assert figures["all"]["AUC"] > 0.65  # each fold learns fear from four people
    about = read_bundle(path := tmp_path / "dist/study-cascade.mien").description
    assert "p1" not in about.model_dump_json()
    assert "own labelled spans, of 6 people" in about.provenance[-1]
    # A cascade of six people is less sure of the story's mild fear than the built-in one.
    config = tmp_path / "mien.toml"
    config.write_text('analysis.sensitivity = "high"')
    run = mien("run", "--config", config, "--bundle", path, "--source", story, "--fast")
    assert [event["event"] for event in json_lines(run.stdout)] == ["start", "end"]


def test_a_persons_only_calm_span_is_not_its_own_baseline(videos, tmp_path, bundle):
    table = tmp_path / "study.csv"
    table.write_text("".join(videos[1].splitlines(keepends=True)[:5]))
    episodes, _ = episodes_of(read_spans(table, videos[0]), table, bundle)
    calm = [episode for episode in episodes if not episode.anxious]
    assert len(calm) == 2
    for episode in calm:  # the first half of the 12 s is the baseline
        assert episode.windows[0].t - 1.75 >= 6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.mp4,12,24", "1.mp4,12,40", "row 3: ends at 40 s, past the end of 1.mp4"),
        ("p3,left", "p3,", "row 10: 2 faces are in view"),
    ],
)
def test_a_span_that_does_not_fit_its_video_is_named(
    workstation, videos, tmp_path, old, new, message
):
    (tmp_path / "study.csv").write_text(videos[1].replace(old, new))
    options = ("--data", videos[0], "--spans", tmp_path / "study.csv")
    assert message in workstation("cascade", *options, recipe=QUICK, status=1)
    assert not (tmp_path / "dist").exists()
