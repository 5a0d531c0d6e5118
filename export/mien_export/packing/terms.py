"""A bundle's provenance and terms, from the parts that went into it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mien.common.errors import MienError
from mien_export.packing.trained import DistillationRecord, NetworkRecord, Record
from mien_export.recipes.face_models import FaceModelsRecipe
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe

_FER2013 = "FER2013 (Goodfellow et al., 2013)"
_FER_TERMS = "FER2013's images come with no licence: research use only."
_AFFECTNET = ("AffectNet (Mollahosseini et al., 2017)", "AffectNet: non-commercial research only.")
_CREDIT_AND_TERMS = {
    "fer+": (f"{_FER2013}, with the labels of FER+ (Barsoum et al., 2016)", _FER_TERMS),
    "fer2013": (_FER2013, _FER_TERMS),
    "affectnet7": _AFFECTNET,
    "affectnet8": _AFFECTNET,
    "folder": ("a folder of the user's", "The terms of the user's own faces apply."),
}
_RAVDESS_TERMS = "RAVDESS: non-commercial use only, with credit, shared alike (CC BY-NC-SA 4.0)."
_FAIRFACE = ("FairFace (Kärkkäinen and Joo, 2021)", "FairFace: with credit (CC BY 4.0).")
_OWN_PHOTOS = ("a folder of the user's", "The terms of the user's own photos apply.")


@dataclass(frozen=True)
class Ingredients:
    """What a training used besides its recipe. `origins` are those that networks started from."""

    bank_faces: int
    networks: Mapping[str, NetworkRecord]
    origins: Sequence[Record]
    actors: Sequence[int]
    everyday_photos: int
    has_correction: bool


class _Lines(NamedTuple):
    """What one part of a bundle adds."""

    provenance: list[str]
    terms: list[str]


def _first_weights(network: NetworkRecipe) -> str | None:
    if network.credit or network.model:
        return network.credit or network.model
    return network.weights.name if network.weights else None


def _network_provenance(
    network: NetworkRecipe, distillation: DistillationRecord | None, teachers: list[NetworkRecipe]
) -> str:
    history = []
    source = _first_weights(network)
    if source:
        history.append(f"from {source}")
    if network.start_from:
        history.append(f"by way of the recipe {network.start_from}")
    if network.phases:
        history.append("trained on the bank's data")
    if distillation:
        history.append(f"distilled from {' + '.join(teacher.name for teacher in teachers)}")
    return f"Network {network.name}: {', '.join(history)}."


def _network_terms(network: NetworkRecipe) -> list[str]:
    source = _first_weights(network)
    if network.terms:
        return [f"Network {network.name}: {network.terms}"]
    if source:
        return [f"Network {network.name}: the terms of {source} apply"]
    return []


def _as_sentences(texts: list[str]) -> str:
    """One on each line, and none twice."""
    lines = (line.rstrip(".") + "." for text in texts for line in text.splitlines())
    return "\n".join(dict.fromkeys(lines))


def check_terms_are_trained(recipe: Recipe, record: Record) -> None:
    """A bundle gets its terms from the training, and must not lack those that were added since."""
    stated = [recipe.data.terms, recipe.face_models.terms if recipe.face_models else None]
    stated += [network.terms for network in recipe.fused_networks if network.is_the_users]
    for line in _as_sentences(list(filter(None, stated))).splitlines():
        if line not in record.terms:
            raise MienError(
                f"the terms {line!r} are not those that were trained with; run `make train`, which"
                " reuses the networks"
            )


def _of_the_bank(recipe: Recipe, used: Ingredients) -> _Lines:
    credit, data_terms = _CREDIT_AND_TERMS[recipe.data.kind]
    credit = recipe.data.credit or credit
    terms = [recipe.data.terms or data_terms]
    if recipe.data.kind != "folder":  # a recipe may have inherited the terms of other data
        terms.append(data_terms)
    return _Lines([f"Bank and projection: {used.bank_faces} faces from {credit}."], terms)


def _of_the_networks(recipe: Recipe, used: Ingredients) -> _Lines:
    provenance = []
    for network in recipe.fused_networks:
        record = used.networks.get(network.name)
        distillation = record.distillation if record else None
        provenance.append(_network_provenance(network, distillation, recipe.teachers))
    terms = []
    # A student inherits its teachers' terms.
    for network in recipe.fused_networks + recipe.teachers:
        terms += _network_terms(network)
    return _Lines(provenance, terms)


def _of_the_unlabelled_photos(recipe: Recipe, used: Ingredients) -> _Lines:
    distillations = [record.distillation for record in used.networks.values()]
    saw_photos = any(found and found.photos_key for found in distillations)
    if not (recipe.distillation and saw_photos):
        return _Lines([], [])
    credit, terms = _OWN_PHOTOS if recipe.distillation.path else _FAIRFACE
    provenance = f"Distillation: also on photos from {credit}, labelled by the teachers."
    return _Lines([provenance], [terms])


def _of_the_earlier_trainings(used: Ingredients) -> _Lines:
    """No network ever sees RAVDESS, so its terms do not pass on with one."""
    terms = [origin.terms.replace(f"\n{_RAVDESS_TERMS}", "") for origin in used.origins]
    return _Lines([], terms)


def _of_the_face_models(recipe: FaceModelsRecipe | None) -> _Lines:
    if recipe is None:
        return _Lines([], [])
    own_folder, _ = _OWN_PHOTOS
    source = own_folder if recipe.path else "the bank's data"
    provenance = f"Face models and sample: from {recipe.credit or source}."
    return _Lines([provenance], [recipe.terms or ""])


def _of_the_footage(used: Ingredients) -> _Lines:
    """That of the camera correction and the cascade."""
    if not used.actors:
        return _Lines([], [])
    footage = f"RAVDESS (Livingstone and Russo, 2018), actors {', '.join(map(str, used.actors))}"
    terms = [_RAVDESS_TERMS]
    if used.everyday_photos:
        credit, photos_terms = _FAIRFACE
        footage += f"; and {used.everyday_photos} everyday photos from {credit}"
        terms = [photos_terms, _RAVDESS_TERMS]
    correction = [f"Camera correction: {footage}."] if used.has_correction else []
    return _Lines([*correction, f"Cascade: acted fear, from {footage}."], terms)


def provenance_and_terms(recipe: Recipe, used: Ingredients) -> tuple[list[str], str]:
    parts = [
        _of_the_bank(recipe, used),
        _of_the_networks(recipe, used),
        _of_the_unlabelled_photos(recipe, used),
        _of_the_earlier_trainings(used),
        _of_the_face_models(recipe.face_models),
        _of_the_footage(used),
    ]
    provenance = [line for part in parts for line in part.provenance]
    terms = [line for part in parts for line in part.terms]
    return provenance, _as_sentences(terms)
