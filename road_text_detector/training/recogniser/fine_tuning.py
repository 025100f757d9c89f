"""Fine-tunes the recogniser on a user's transcribed lines, and on rendered ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np
import torch
from torch import Tensor

from ...geometry import Box
from ...nn.model import Model
from ...recognition.alphabet import is_in_alphabet
from ...synthetic import words
from ...synthetic.fonts import Fonts, render_text_mask
from ...synthetic.lines.capture import LineImage
from ..optimisation import Optimisation, minimise_loss, select_device
from .fitting import compute_ctc_loss
from .module import RecogniserModule
from .samples import RealLine, augment_line, collect_samples

_SAMPLES_PER_LINE, _MAX_SAMPLE_COUNT, _BATCH_COLUMNS = 60, 20_000, 3000
_OPTIMISATION = Optimisation(learning_rate=5e-5, weight_decay=0)
_MARGIN = 20


def fine_tune_recogniser(
    initial: Model, lines: Sequence[RealLine], fonts: Fonts, seed: int
) -> Model:
    torch.manual_seed(seed)
    random, device, module = Random(seed), select_device(), RecogniserModule()
    module.import_networks(initial.networks)

    def generate_line(random: Random) -> LineImage:
        line = random.choice(lines) if random.random() < 0.5 else _render_line(fonts, random)
        return augment_line(line, random)

    def compute_loss(batch: tuple[Tensor, Tensor]) -> Tensor:
        return compute_ctc_loss(module, batch[0].to(device), batch[1].long())

    sample_count = min(_SAMPLES_PER_LINE * len(lines), _MAX_SAMPLE_COUNT)
    batches = [
        batch
        for width, group in collect_samples(generate_line, sample_count, random).items()
        for batch in zip(
            *(torch.tensor(x).split(_BATCH_COLUMNS // width) for x in group), strict=True
        )
    ]
    random.shuffle(batches)
    minimise_loss("recogniser", module.to(device), compute_loss, batches, _OPTIMISATION)
    return replace(initial, networks=module.export_networks())


def _render_line(fonts: Fonts, random: Random) -> RealLine:
    script, font = fonts.choose_font(random, "latin")
    text = random.choice(
        [
            words.generate_place_name(script, random),
            words.generate_road_number(random),
            words.generate_distance(random),
        ]
    )
    text = text if is_in_alphabet(text) else words.generate_distance(random)
    mask = render_text_mask(text, font, 32, random.randint(0, 1))
    box = Box(_MARGIN, _MARGIN, _MARGIN + mask.shape[1], _MARGIN + len(mask))
    return RealLine(np.pad(mask // 2, _MARGIN) + np.uint8(random.randint(10, 120)), box, text)
