"""Model files: named networks in an `.npz`, with a JSON header of versions and provenance."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .layers import Network
from .sharing import share_by_path

FORMAT_VERSION = 1
FEATURE_VERSION = 1
"""Increment when a kernel changes a feature's meaning, so that older weights are rejected."""

MAX_BYTES = 64 << 20


@dataclass
class Model:
    preset: str
    networks: dict[str, Network] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    """The training data and settings."""
    name: str = "model"
    tables: dict[str, np.ndarray] = field(default_factory=dict)
    """Arrays that are not the weights of a network."""

    def get_network(
        self, name: str, input_count: int | None = None, output_count: int | None = 1
    ) -> Network:
        """Return the network `name`, checked against each count that is not None."""
        network = self.networks.get(name)
        if network is None:
            raise InputError(
                f"{self.name}: trained with other feature settings: "
                f"it has {', '.join(self.networks)}, but not {name}"
            )
        if input_count not in (None, network.sizes[0]) or output_count not in (
            None,
            network.sizes[-1],
        ):
            raise InputError(
                f"{self.name}: trained with other feature settings: network {name} has "
                f"{network.sizes[0]} inputs and {network.sizes[-1]} outputs, expected "
                f"{input_count or network.sizes[0]} and {output_count or network.sizes[-1]}"
            )
        return network

    def replace_part(self, part: Model) -> None:
        """Store fine-tuned networks for the shipped model of `part.preset`."""
        self.networks |= {f"{part.preset}.{name}": x for name, x in part.networks.items()}

    def load_part(self, preset: str) -> Model | None:
        """The shipped model of `preset` with the networks of `replace_part`, if there are any."""
        names = [name for name in self.networks if name.startswith(f"{preset}.")]
        networks = {name.partition(".")[2]: self.networks[name] for name in names}
        return replace(load_model("", preset), networks=networks, name=self.name) if names else None

    def to_bytes(self) -> bytes:
        """Serialise the model. Equal models give identical bytes."""
        header = {
            "format": FORMAT_VERSION,
            "features": FEATURE_VERSION,
            "preset": self.preset,
            "networks": {name: network.sizes.tolist() for name, network in self.networks.items()},
            "provenance": self.provenance,
        } | ({"tables": list(self.tables)} if self.tables else {})
        arrays: dict[str, Any] = {
            name: network.parameters for name, network in self.networks.items()
        } | self.tables
        file = io.BytesIO()
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), "u1"), **arrays)
        return file.getvalue()


def get_shipped_model_path(preset: str) -> Path:
    """Return the model's path: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed_path = package / "models" / f"{preset}.npz"
    return (
        installed_path
        if installed_path.exists()
        else package.parent / "models" / installed_path.name
    )


def load_model(path: str | Path, preset: str) -> Model:
    """Read a model for `preset`. An empty `path` selects the shipped model."""
    return _read_model(Path(path).expanduser() if path else get_shipped_model_path(preset), preset)


@share_by_path
def _read_model(path: Path, preset: str) -> Model:
    try:
        with path.open("rb") as file:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB")
            file.seek(0)
            return _parse_model(np.load(file, allow_pickle=False), str(path), preset)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot read the model: {error.strerror or error}") from None
    except _CORRUPTION_ERRORS as error:
        raise InputError(f"{path}: damaged, or not a model file ({error})") from None


_CORRUPTION_ERRORS = (
    zipfile.BadZipFile, zlib.error, EOFError, MemoryError, RuntimeError,
    AttributeError, LookupError, TypeError, ValueError,
)  # fmt: skip


def _parse_model(arrays: Any, name: str, preset: str) -> Model:
    header = json.loads(arrays["header"].tobytes())
    if header["format"] > FORMAT_VERSION:
        raise InputError(f"{name}: format {header['format']} needs a newer road_text_detector")
    if header["features"] != FEATURE_VERSION:
        raise InputError(f"{name}: trained with other feature settings ({header['features']})")
    if header["preset"] != preset:
        raise InputError(f"{name}: a model for the preset {header['preset']}, not {preset}")
    model = Model(preset, provenance=header["provenance"], name=name)
    model.tables = {key: arrays[key] for key in header.get("tables", ())}
    for key, sizes in header["networks"].items():
        network = Network(arrays[key].astype(np.float32).ravel(), np.array(sizes, np.int64))
        expected = sum((a + 1) * b for a, b in zip(sizes[:-1], sizes[1:], strict=True))
        is_complete = len(sizes) > 1 and min(sizes) > 0 and len(network.parameters) == expected
        if not is_complete or not np.isfinite(network.parameters).all():
            raise ValueError(f"invalid weights in {key}")
        model.networks[key] = network
    return model
