"""The files of a PP-OCR recognition model: RapidOCR's for a script, or the user's own."""

from __future__ import annotations

import logging
import os
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ..config import Reading
from ..errors import InputError, make_missing_extra_error

_RAPIDOCR_LANGUAGES = {"greek": "el", "tamil": "ta", "telugu": "te", "thai": "th"}
"""RapidOCR's names for the scripts, where they differ from those of `reading.script`."""


def find_model_files(settings: Reading) -> tuple[Path, Path | None]:
    """The ONNX model, and the character list if there is one beside it."""
    if settings.weights:
        return _search_directory(Path(settings.weights).expanduser())
    if settings.script != "latin":
        return _download_model(settings.script), None
    return _find_rapidocr_directory() / "models" / "PP-OCRv6_rec_small.onnx", None


def _find_rapidocr_directory() -> Path:
    spec = find_spec("rapidocr")
    if spec is None or spec.origin is None:
        raise make_missing_extra_error("PP-OCR", "read")
    return Path(spec.origin).parent


def _search_directory(directory: Path) -> tuple[Path, Path | None]:
    models = sorted(directory.glob("*rec*.onnx")) or sorted(directory.glob("*.onnx"))
    if len(models) != 1:
        raise InputError(
            f"reading.weights: {directory} holds {len(models)} .onnx recognisers, not 1"
        )
    character_lists = [*directory.glob("*dict*.txt"), *directory.glob("*keys*.txt")]
    return models[0], min(character_lists, default=None)


def get_model_source(script: str) -> tuple[str, str]:
    """The URL and the SHA-256 digest of RapidOCR's model for `script`."""
    _find_rapidocr_directory()
    from rapidocr.inference_engine.base import FileInfo, InferSession
    from rapidocr.utils.typings import EngineType, ModelType, OCRVersion, TaskType

    language = _RAPIDOCR_LANGUAGES.get(script, script)
    source = InferSession.get_model_url(
        FileInfo(
            EngineType.ONNXRUNTIME, OCRVersion.PPOCRV5, TaskType.REC, language, ModelType.MOBILE
        )
    )
    return source["model_dir"], source["SHA256"]


def _download_model(script: str) -> Path:
    """The cached model of `script`. It is downloaded and verified at the first use."""
    url, digest = get_model_source(script)
    from rapidocr.utils.download_file import DownloadFile, DownloadFileException, DownloadFileInput

    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    path = cache / "road_text_detector" / "recognisers" / f"{script}-{digest[:12]}.onnx"
    if path.exists():
        return path
    logging.getLogger("road_text_detector").warning("Downloading the %s recogniser.", script)
    advice = "Retry online, or put that file in a directory and set reading.weights to it"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as directory:
            download = Path(directory, path.name)
            DownloadFile.run(DownloadFileInput(url, download, logging.Logger("", logging.CRITICAL)))
            if not DownloadFile.check_file_sha256(download, digest):
                raise InputError(f"reading.script: {url} has an unexpected checksum. {advice}")
            download.replace(path)
    except (DownloadFileException, OSError) as error:
        cause = getattr(error, "strerror", None) or "no connection"
        raise InputError(f"reading.script: cannot download {url}: {cause}. {advice}") from None
    return path
