import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.common.arrays import unit_length
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES
from mien.learning.lessons import Faces, Lessons


def made_up_faces(bundle, count):
    _, dimensions = bundle.features.projection.axes.shape
    return unit_length(np.random.default_rng(0).normal(size=(count, dimensions)))


class CountingLessons(Lessons):
    reads = 0

    def read(self, id):
        self.reads += 1
        return super().read(id)


def test_teaching_many_paths_reads_each_lesson_once(bundle, tmp_path):
    groups = [Faces("a photo", face[None]) for face in made_up_faces(bundle, 40)]
    lessons = CountingLessons(tmp_path, bundle)
    lessons.teach("fear", groups[:20])
    lessons.teach("anger", groups[20:])
    assert len(lessons.ids()) == 40
    assert lessons.reads == 20


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from(["fear", "anger"]), st.sets(st.integers(0, 4), min_size=1)),
        min_size=1,
        max_size=5,
    )
)
def test_every_face_is_kept_once_with_its_latest_label_and_its_own_picture(bundle, teachings):
    faces = made_up_faces(bundle, 5)
    latest = {}
    with tempfile.TemporaryDirectory() as folder:
        lessons = Lessons(Path(folder), bundle)
        for label, numbers in teachings:
            crops = [np.full((48, 48), number, np.uint8) for number in numbers]
            lessons.teach(label, [Faces("photos", faces[list(numbers)], crops)])
            latest |= dict.fromkeys(numbers, label)

        kept = []
        for id, lesson in lessons.readable():
            numbers = np.argmax(lesson.features @ faces.T, axis=1).tolist()
            assert [picture.max() for picture in lessons.pictures(id, lesson)] == numbers
            kept += [(number, lesson.label) for number in numbers]
    assert sorted(kept) == sorted(latest.items())


def test_a_full_folder_takes_a_correction_but_no_new_face(bundle, tmp_path):
    faces = made_up_faces(bundle, MAX_EXAMPLES + 1)
    lessons = Lessons(tmp_path, bundle)
    lessons.add("fear", "a video", faces[:-1])
    lessons.add("anger", "its first frame", faces[:1])
    with pytest.raises(MienError, match=f"more than {MAX_EXAMPLES}"):
        lessons.add("anger", "one more", faces[-1:])
    assert len(lessons.ids()) == 2


def test_an_empty_file_of_pictures_is_no_pictures(bundle, tmp_path):
    lessons = Lessons(tmp_path, bundle)
    id = lessons.add("fear", "a photo", made_up_faces(bundle, 1))
    (tmp_path / f"{id}.png").touch()
    assert lessons.pictures(id, lessons.read(id)) == []
