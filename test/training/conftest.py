"""These tests need the extra `train`, so only `make test-training` runs them."""

import pytest
from support.requirements import get_shared_path, get_test_font

from road_text_detector.synthetic.fonts import Fonts
from road_text_detector.training.cache import TrainingCache
from tools.recipes.inputs import RecipeInputs


@pytest.fixture
def make_inputs(tmp_path):
    """Make recipe inputs with some frames of each of the named sets, and one font."""

    def make(set_names, frame_count):
        for name in set_names:
            source, target = get_shared_path(f"data/{name}/train"), tmp_path / name / "train"
            target.mkdir(parents=True)
            paths = sorted(source.glob("*.jpg"))
            stems = {path.stem for path in paths[:: len(paths) // frame_count][:frame_count]}
            for path in source.iterdir():
                if path.stem.removeprefix("gt_") in stems:
                    (target / path.name).write_bytes(path.read_bytes())
                elif path.suffix == ".csv":
                    rows = path.read_text("utf-8").splitlines(keepends=True)
                    rows = [row for row in rows if row.partition(",")[0] in {"image", *stems}]
                    (target / path.name).write_text("".join(rows), "utf-8")
        inputs = RecipeInputs(tmp_path, get_test_font().parent, TrainingCache(tmp_path / "cache"))
        inputs.fonts = Fonts([get_test_font()])
        return inputs

    return make
