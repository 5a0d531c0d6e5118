"""What the Makefile's workstation targets call. Imports wait, so that bad input fails at once."""

import json
import logging
import os
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from mien.analysis.bundle import Bundle, read_bundle
from mien.cli.main import EXIT_INTERRUPTED
from mien.cli.terminal import log_to_stderr
from mien.common.errors import MienError
from mien_export.datasets.read import data_root, read_dataset
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import Recipe, read_recipe

log = logging.getLogger("mien_export")


def _data(options: Namespace) -> Path:
    if options.data is None:
        raise MienError(f"name the data sets' folder: make {options.command} DATA=FOLDER")
    return Path(options.data)


def _train(options: Namespace, name: str, recipe: Recipe) -> None:
    from mien_export.training.train import train

    folders = (options.trained, *options.trained.absolute().parents)
    nearest = next(folder for folder in folders if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):  # find out now, not after hours
        raise MienError(f"{options.trained}: cannot be written to; give another TRAINED=")
    own_files = None
    if recipe.face_models:
        from mien_export.assets.own.files import learn_own_files

        root = recipe.face_models.path or data_root(recipe.data, options.data)
        own_files = partial(learn_own_files, recipe.face_models, root, options.cache)
    train(name, recipe, options.data, options.trained, options.cache, own_files)


def _export(options: Namespace, name: str, recipe: Recipe) -> None:
    trained = read_trained(recipe, name, options.trained)
    dataset = None
    if options.data:
        dataset = read_dataset(recipe.data, options.data, trained.record.crop_format)

    from mien_export.evaluation.comparison import read_comparison
    from mien_export.evaluation.tables import read_tables
    from mien_export.export import export
    from mien_export.report.compile import ForTheReport
    from mien_export.report.model import Studies

    studies = Studies(
        tables=read_tables(options.trained), comparison=read_comparison(name, options.trained)
    )
    export(name, recipe, trained, options.dist, ForTheReport(options.cache, dataset, studies))


def _tables(options: Namespace, name: str, recipe: Recipe) -> None:
    from mien_export.evaluation.tables import measure_column, write_column

    trained = read_trained(recipe, name, options.trained)
    dataset = read_dataset(recipe.data, options.data, trained.record.crop_format)
    column = measure_column(recipe, trained, dataset, options.cache)
    write_column(recipe.data.kind, column, options.trained)
    log.info("done; `make export` puts the tables into its report")


def _refuse_own_face_models(bundle: Bundle) -> None:
    if bundle.face_files:
        raise MienError(
            "this measures with the built-in face models, and the bundle has its own; use"
            " `make eval PARTS=crops`, or the figures of `make cascade`"
        )


def _evaluate(options: Namespace, _: str, recipe: Recipe) -> None:
    from mien_export.evaluation.figures import PARTS, Evaluation

    parts = options.parts.lower().replace(",", " ").split() or list(PARTS)
    if not set(parts) <= set(PARTS):
        raise MienError(f"PARTS: want some of {', '.join(PARTS)}")
    bundle = read_bundle(options.bundle)
    if parts != ["crops"]:
        _refuse_own_face_models(bundle)
    evaluation = Evaluation(bundle, recipe, _data(options), options.cache)
    figures: dict[str, object] = {"bundle": bundle.sha256}
    for part in parts:
        for title, found in PARTS[part](evaluation):
            log.info("measured: %s", title)
            figures[title] = found
    print(json.dumps(figures, indent=2, ensure_ascii=False))


def _compare(options: Namespace, name: str, recipe: Recipe) -> None:
    from mien_export.evaluation.comparison import compare, write_comparison

    bundle = read_bundle(options.bundle)
    _refuse_own_face_models(bundle)
    comparison = compare(bundle, recipe, _data(options), options.cache)
    write_comparison(comparison, name, options.trained)
    log.info("done; `make export` puts the comparison into its report")


def _cascade(options: Namespace, _: str, recipe: Recipe) -> None:
    from mien_export.own_cascade import train_own_cascade

    if options.spans is None or options.data is None:
        raise MienError(
            "name the videos' folder and the table: make cascade DATA=FOLDER SPANS=FILE"
        )
    figures = train_own_cascade(
        read_bundle(options.bundle), recipe, options.data, options.spans, options.dist
    )
    print(json.dumps(figures, indent=2, ensure_ascii=False))


def _sample(options: Namespace, _: str, recipe: Recipe) -> None:
    from mien.capture.source import SAMPLE_CLIP
    from mien_export.assets.sample_clip import write_sample_clip

    write_sample_clip(recipe.ravdess.folder(_data(options)), SAMPLE_CLIP)


COMMANDS = {
    "train": _train,
    "export": _export,
    "tables": _tables,
    "eval": _evaluate,
    "compare": _compare,
    "cascade": _cascade,
    "sample": _sample,
}


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # not every shell does, after DATA=


def main() -> int:
    parser = ArgumentParser(prog="python -m mien_export")
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--data", type=_path)
    parser.add_argument("--spans", type=_path)
    parser.add_argument("--parts", default="")
    parser.add_argument("--bundle", type=_path)
    parser.add_argument("--trained", type=_path, default=SHIPPED)
    parser.add_argument("--dist", type=_path, default=Path("dist"))
    parser.add_argument("--cache", type=_path, default=Path(".cache"))
    options = parser.parse_args()
    log_to_stderr("mien", "mien_export")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        name, recipe = read_recipe(options.recipe)
        COMMANDS[options.command](options, name, recipe)
    except (MienError, OSError) as error:
        log.error("%s", error)
        return 1
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return 0
