"""`road-text train`."""

from __future__ import annotations

from argparse import Namespace
from importlib.util import find_spec

from ..errors import InputError
from ..io.labels import list_dataset_files, read_labelled_directory
from ..io.labels.signs import SignLabels, find_sign_labels
from ..io.outputs.atomic import check_outputs, replace_atomically
from ..nn.model import load_model
from ..synthetic.fonts import BUILT_IN_FONT, Fonts
from .settings import build_config


def run_command(arguments: Namespace) -> int:
    if not find_spec("torch"):
        raise InputError(
            'train: needs the extra `train`; run pip install ".[train]" in the checkout'
        )
    from ..training.retrain import retrain_model, split_validation
    from ..training.sign_models import SignModelTrainer

    config, output = build_config(arguments), arguments.output
    frames = [
        frame for directory in arguments.labels for frame in read_labelled_directory(directory)
    ]
    tables = [find_sign_labels(directory).lines for directory in arguments.labels]
    sign_labels = SignLabels(lines={path: rows for x in tables for path, rows in x.items()})
    inputs = [file for directory in arguments.labels for file in list_dataset_files(directory)]
    check_outputs([output], [*inputs, *arguments.font, *filter(None, [arguments.config])])
    if output.is_dir():
        raise InputError(f"{output}: expected the model's file name, got a directory")
    # Entered first, so that a locked or unwritable output is refused before training starts.
    with replace_atomically(output) as temporary_path:
        outcome = retrain_model(
            frames, config, arguments.font, arguments.scratch, arguments.seed, arguments.jobs
        )
        fonts = Fonts([*arguments.font, BUILT_IN_FONT])
        trainer = SignModelTrainer(*split_validation(frames), sign_labels, fonts, arguments.seed)
        parts = list(trainer.fine_tune_models(load_model(config.model.path, config.preset_name)))
        for part in parts:
            if part.is_better:
                outcome.model.replace_part(part.model)
        temporary_path.write_bytes(outcome.model.to_bytes())
    before, after = outcome.before, outcome.after
    print(f"On {before.validation.frame_count} frames set aside:")
    print(f"  before: {before.validation}\n  after:  {after.validation}")
    print(f"On {before.reference.frame_count} rendered scenes of other signs:")
    print(f"  before: {before.reference}\n  after:  {after.reference}")
    gain, change = (new.f_score - old.f_score for old, new in zip(before, after, strict=True))
    print(f"F changes by {gain:+.3f} on your frames, and by {change:+.3f} elsewhere.")
    if outcome.kept_initial_model:
        print(f"That is worse, so {output} holds the starting detector. More frames would help.")
    for part in parts:
        accuracies = f"{part.before:.0%} of the lines right before, {part.after:.0%} after"
        print(
            f"{part.model.preset}: {accuracies}, so it is {'' if part.is_better else 'not '}kept."
        )
    if not outcome.kept_initial_model or any(part.is_better for part in parts):
        print(f"Wrote {output}. Use it with --set model.path={output}")
    return 0
