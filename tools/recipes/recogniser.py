"""The recipe of `recogniser.npz`."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

import numpy as np

from road_text_detector.nn.layers import Network
from road_text_detector.nn.model import Model
from road_text_detector.recognition.network_layout import MODEL_NAME
from road_text_detector.synthetic.lines.texts import TextGenerator
from road_text_detector.training.recogniser.fitting import Schedule, train_recogniser
from road_text_detector.training.recogniser.ngrams import count_language_model
from road_text_detector.training.recogniser.samples import SampleGenerator

from .inputs import ROAD_SETS, RecipeInputs
from .recogniser_sources import WORD_SET, load_sources


@dataclass(frozen=True)
class RecogniserRecipe:
    train_splits: tuple[str, ...] = (*ROAD_SETS, WORD_SET)
    schedule: Schedule = Schedule()
    text_count: int = 3_000_000
    min_ngram_count: int = 10
    """The language model is counted on `text_count` of the renderer's texts."""

    def build_model(self, inputs: RecipeInputs) -> Model:
        sources, checkpoint_path = (
            load_sources(inputs, self.train_splits),
            inputs.cache.directory / "checkpoint.pt",
        )
        module = train_recogniser(SampleGenerator(sources), self.schedule, checkpoint_path)
        networks = {  # half precision halves the file
            name: Network(network.parameters.astype(np.float16), network.sizes)
            for name, network in module.export_networks().items()
        }
        generator, random = TextGenerator(sources.places, sources.words), Random(self.schedule.seed)
        texts = (generator.generate_text(random) for _ in range(self.text_count))
        return Model(MODEL_NAME, networks, tables=count_language_model(texts, self.min_ngram_count))
