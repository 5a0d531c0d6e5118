"""A bundle's provenance and terms, from the parts that went into it."""

from collections.abc import Sequence

from mien_export.packing.trained import Record
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe

_FER2013 = "FER2013 (Goodfellow et al., 2013)"
_FER_TERMS = "FER2013's images come with no licence: research use only."
_AFFECTNET = ("AffectNet (Mollahosseini et al., 2017)", "AffectNet: non-commercial research only.")
_DATA = {
    "fer+": (f"{_FER2013}, with the labels of FER+ (Barsoum et al., 2016)", _FER_TERMS),
    "fer2013": (_FER2013, _FER_TERMS),
    "affectnet7": _AFFECTNET,
    "affectnet8": _AFFECTNET,
    "folder": ("a folder of the user's", "The terms of the user's own faces apply."),
}
_RAVDESS_TERMS = "RAVDESS: non-commercial use only, with credit, shared alike (CC BY-NC-SA 4.0)."


def _began_with(network: NetworkRecipe) -> str | None:
    return network.model or (network.weights and network.weights.name) or None


def provenance_and_terms(
    recipe: Recipe,
    faces: int,
    actors: Sequence[int],
    has_correction: bool,
    origins: Sequence[Record],
) -> tuple[list[str], str]:
    """`origins` are the trainings that networks were started from."""
    credit, data_terms = _DATA[recipe.data.kind]
    provenance = [f"Bank and projection: {faces} faces from {recipe.data.credit or credit}."]
    terms = [recipe.data.terms or data_terms]
    for network in recipe.fused_networks:
        source = network.credit or _began_with(network)
        history = [f"from {source}"] * bool(source)
        history += [f"by way of the recipe {network.start_from}"] * bool(network.start_from)
        history += ["trained on the bank's data"] * bool(network.phases)
        provenance.append(f"Network {network.name}: {', '.join(history)}.")
        if network.terms or source:
            terms.append(
                f"Network {network.name}: {network.terms or f'the terms of {source} apply'}"
            )
    # No network ever sees RAVDESS.
    terms += [origin.terms.replace(f"\n{_RAVDESS_TERMS}", "") for origin in origins]
    if actors:
        clips = f"RAVDESS (Livingstone and Russo, 2018), actors {', '.join(map(str, actors))}"
        provenance += [f"Camera correction: {clips}."] * has_correction
        provenance.append(f"Cascade: acted fear, from {clips}.")
        terms.append(_RAVDESS_TERMS)
    lines = (line.rstrip(".") + "." for text in terms for line in text.splitlines())
    return provenance, "\n".join(dict.fromkeys(lines))
