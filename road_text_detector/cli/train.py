"""`road-text train`."""

from __future__ import annotations

from argparse import Namespace

from ..errors import InputError
from ..io.labels import list_dataset_files, read_labelled_directory
from ..io.outputs.atomic import check_outputs, replace_atomically
from ..training.retrain import retrain_model
from .settings import build_config


def run_command(arguments: Namespace) -> int:
    config, output = build_config(arguments), arguments.output
    frames = [
        frame for directory in arguments.labels for frame in read_labelled_directory(directory)
    ]
    inputs = [file for directory in arguments.labels for file in list_dataset_files(directory)]
    check_outputs([output], [*inputs, *arguments.font, *filter(None, [arguments.config])])
    if output.is_dir():
        raise InputError(f"{output}: expected the model's file name, got a directory")
    # Entered first, so that a locked or unwritable output is refused before training starts.
    with replace_atomically(output) as temporary_path:
        outcome = retrain_model(
            frames, config, arguments.font, arguments.scratch, arguments.seed, arguments.jobs
        )
        temporary_path.write_bytes(outcome.model.to_bytes())
    before, after = outcome.before, outcome.after
    print(f"On {before.validation.frame_count} frames set aside:")
    print(f"  before: {before.validation}\n  after:  {after.validation}")
    print(f"On {before.elsewhere.frame_count} rendered scenes of other signs:")
    print(f"  before: {before.elsewhere}\n  after:  {after.elsewhere}")
    gain, change = (new.f_score - old.f_score for old, new in zip(before, after, strict=True))
    print(f"F changes by {gain:+.3f} on your frames, and by {change:+.3f} elsewhere.")
    if outcome.kept_initial_model:
        print(f"That is worse, so {output} holds the starting model. More frames would help.")
    else:
        print(f"Wrote {output}. Use it with --set model.path={output}")
    return 0
