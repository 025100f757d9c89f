"""Rebuild `recogniser.npz` from rendered lines and the public sets' `train` splits."""

from __future__ import annotations

import argparse
import logging
from dataclasses import asdict, fields
from pathlib import Path
from random import Random

import numpy as np

from road_text_detector.io.outputs.atomic import write_atomically
from road_text_detector.nn.layers import Network
from road_text_detector.nn.model import Model
from road_text_detector.recognition.network_layout import MODEL_NAME
from road_text_detector.synthetic.lines.texts import TextGenerator
from road_text_detector.training.recogniser.fitting import Schedule, train_recogniser
from road_text_detector.training.recogniser.ngrams import count_language_model
from road_text_detector.training.recogniser.samples import SampleGenerator, SampleSources

from .recogniser_sources import ROAD_SETS, WORD_SET, load_sources

_TEXT_COUNT, _MIN_NGRAM_COUNT = 3_000_000, 10


def build_recogniser(
    sources: SampleSources, schedule: Schedule, text_count: int, checkpoint_path: Path
) -> Model:
    module = train_recogniser(SampleGenerator(sources), schedule, checkpoint_path)
    networks = {  # half precision halves the file
        name: Network(network.parameters.astype(np.float16), network.sizes)
        for name, network in module.export_networks().items()
    }
    generator, random = TextGenerator(sources.places, sources.words), Random(schedule.seed)
    texts = (generator.generate_text(random) for _ in range(text_count))
    provenance = {
        "train splits": [*ROAD_SETS, WORD_SET],
        "schedule": asdict(schedule),
        "counted texts": text_count,
    }
    tables = count_language_model(texts, _MIN_NGRAM_COUNT)
    return Model(MODEL_NAME, networks, provenance, tables=tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the sets")
    parser.add_argument("models", type=Path, help="the output directory")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--cache", type=Path, default=Path(".cache/recogniser"))
    for field in fields(Schedule):
        option = f"--{field.name.replace('_', '-')}"
        parser.add_argument(option, type=type(field.default), default=field.default)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    sources = load_sources(arguments.data, arguments.fonts, arguments.cache / "sources.npz")
    schedule = Schedule(**{f.name: getattr(arguments, f.name) for f in fields(Schedule)})
    model = build_recogniser(sources, schedule, _TEXT_COUNT, arguments.cache / "checkpoint.pt")
    write_atomically(arguments.models / f"{MODEL_NAME}.npz", model.to_bytes())


if __name__ == "__main__":
    main()
