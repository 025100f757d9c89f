"""Image files: discovery, decoding and encoding."""

from __future__ import annotations

import io
import itertools
import re
import struct
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from ...errors import InputError
from ...frame import MAX_PIXELS, check_size, convert_to_8_bit, has_transparency
from . import tiff

DECODABLE_SUFFIXES = {
    ".apng", ".avif", ".avifs", ".bmp", ".dds", ".dib", ".gif", ".j2c", ".j2k", ".jfif", ".jp2",
    ".jpe", ".jpeg", ".jpf", ".jpg", ".jpx", ".mpo", ".pbm", ".pcx", ".pgm", ".png", ".pnm", ".ppm",
    ".psd", ".qoi", ".ras", ".sgi", ".tga", ".tif", ".tiff", ".webp",
}  # fmt: skip
_CAMERA_RAW_SUFFIXES = {
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".gpr", ".iiq", ".kdc", ".mrw", ".nef",
    ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f",
}  # fmt: skip
_UNSUPPORTED_FORMATS = {
    ".heic": "HEIC", ".heics": "HEIC", ".heif": "HEIF", ".hif": "HEIF", ".jxl": "JPEG XL",
    ".jxr": "JPEG XR", ".exr": "OpenEXR", ".hdr": "Radiance HDR", ".pfm": "PFM", ".pam": "PAM",
}  # fmt: skip
IMAGE_SUFFIXES = DECODABLE_SUFFIXES | _CAMERA_RAW_SUFFIXES | set(_UNSUPPORTED_FORMATS)
"""Includes unsupported formats, so that such a file in a directory is reported, not skipped."""

_OPENCV_FORMATS = {"BMP", "JPEG", "JPEG2000", "MPO", "PNG", "PPM", "SUN", "TIFF", "WEBP"}
_PILLOW_FORMATS = {"AVIF", "DDS", "DIB", "GIF", "PCX", "PSD", "QOI", "SGI", "TGA"}
_ANIMATION_FORMATS = {"AVIF", "GIF", "PNG", "WEBP"}
_MAX_FILE_BYTES = 8 * MAX_PIXELS
_ORIENTATION_TAG, _WIDTH_TAG, _HEIGHT_TAG = 274, 256, 257
_ORIENTATION_TRANSFORMS: dict[int, Callable[[np.ndarray], np.ndarray]] = {
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.swapaxes(0, 1),
    6: lambda image: np.rot90(image, -1),
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: np.rot90,
}


class ImageGeometry(NamedTuple):
    """An image file's (width, height) before EXIF orientation, and that orientation, 1 to 8."""

    stored_size: tuple[int, int]
    orientation: int

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) of the array that `read_image` returns."""
        return self.stored_size[::-1] if self.orientation >= 5 else self.stored_size

    def orient_points(self, points: np.ndarray) -> np.ndarray:
        """Map (n, 2) stored pixel coordinates to those of the array that `read_image` returns."""
        points = points[:, ::-1] if self.orientation >= 5 else points
        is_mirrored = [self.orientation in (2, 3, 6, 7), self.orientation in (3, 4, 7, 8)]
        return np.where(is_mirrored, self.size - points, points)


def get_natural_sort_key(path: Path) -> tuple[list[str | int], str]:
    """Return a case-insensitive sort key that orders frame2 before frame10."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], str(path)


def find_files(directory: Path, suffixes: Collection[str]) -> list[Path]:
    """List the non-hidden files with one of `suffixes` under `directory`, in natural order."""
    return sorted(
        (
            path
            for path in directory.rglob("*")
            if path.suffix.lower() in suffixes
            and not any(part.startswith(".") for part in path.relative_to(directory).parts)
            and not path.is_dir()
        ),
        key=get_natural_sort_key,
    )


def read_image(path: Path) -> np.ndarray:
    """Read the first page of an image file. See `decode_image` for the result."""
    return decode_image(_read_file(path), str(path))


def read_image_pages(path: Path) -> Iterator[np.ndarray]:
    """Decode lazily each page of a TIFF, each frame of an animation, or a file's one image.

    A page that cannot be decoded raises `InputError` after the pages before it were yielded.
    """
    data, name = _read_file(path), str(path)
    if tiff.is_tiff(data):
        page_names = itertools.chain([name], (f"{name}: page {n}" for n in itertools.count(2)))
        yield from map(decode_image, tiff.split_pages(data, name), page_names)
        return
    yield decode_image(data, name)
    with _convert_decoder_errors(name):
        header = _open_header(io.BytesIO(data), name)
    if header.format not in _ANIMATION_FORMATS:
        return
    for index in itertools.count(1):
        with _convert_decoder_errors(frame_name := f"{name}: frame {index}"):
            try:
                header.seek(index)
            except EOFError:
                return
            check_size(header.width, header.height, frame_name)
            image = _apply_orientation(_decode_with_pillow(header), _get_orientation(header))
        yield _remove_alpha(image)


def read_image_geometry(path: Path) -> ImageGeometry:
    """Read the size and orientation of an image file from its header."""
    data = _read_file(path)
    with _convert_decoder_errors(str(path)):
        header = _open_header(io.BytesIO(data), str(path))
        size = header.size
        if header.format == "TIFF":  # whether Pillow's size is oriented depends on its version
            size = header.tag_v2[_WIDTH_TAG], header.tag_v2[_HEIGHT_TAG]
        _load_trailing_exif(header, data)
        return ImageGeometry(size, _get_orientation(header))


def decode_image(data: bytes | memoryview, name: str) -> np.ndarray:
    """Decode a grey or BGR image of uint8 or uint16, with its EXIF orientation applied.

    A transparent image is composited on a contrasting background. `name` prefixes error messages.
    """
    if not len(data):
        raise InputError(f"{name}: the image is empty")
    with _convert_decoder_errors(name):
        file: Any = tiff.BufferFile(data) if tiff.is_tiff(data) else io.BytesIO(data)
        if tiff.is_tiff(data):
            tiff.check_sample_type(data, name)
        header = _open_header(file, name)
        if header.format == "JPEG" and b"\xff\xd9" not in file.read():
            raise EOFError  # without the end marker, OpenCV 4 fills the missing rows with grey
        if header.format == "PNG":
            Image.open(io.BytesIO(data)).verify()  # libpng would print its own error message
        _load_trailing_exif(header, data)
        # Both decoders apply a TIFF's orientation themselves.
        orientation = 1 if header.format == "TIFF" else _get_orientation(header)
        if _requires_pillow(header):
            image = _decode_with_pillow(header)
        else:
            image = _decode_with_opencv(data, header, name)
    return _remove_alpha(_apply_orientation(image, orientation))


def encode_image(image: np.ndarray, suffix: str, quality: int = 90) -> bytes:
    """Encode `image` in the format of the file name `suffix`. `quality` applies to JPEG."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix.lower() in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, image, options)[1].tobytes()


def _read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise InputError(f"{path}: exceeds the file size limit of {_MAX_FILE_BYTES:,} bytes")
        # Most raw formats are TIFF containers, of which the decoders would return the thumbnail.
        if path.suffix.lower() in _CAMERA_RAW_SUFFIXES:
            raise _make_format_error(str(path), "camera raw")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _make_format_error(name: str, image_format: str) -> InputError:
    return InputError(f"{name}: the {image_format} format is not supported; convert it to PNG")


@contextmanager
def _convert_decoder_errors(name: str) -> Iterator[None]:
    """Suppress Pillow's warnings, and convert the decoders' exceptions to `InputError`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name}: exceeds the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # Pillow's plugins raise many types for corrupt data
        if isinstance(error, cv2.error) and error.code == cv2.Error.StsNoMem:
            raise MemoryError from None
        raise InputError(f"{name}: the image is damaged or truncated") from None


def _open_header(file: IO[bytes], name: str) -> Any:
    """Parse only the header, so that an oversized image is rejected before it is decoded."""
    try:
        header = Image.open(file)
    except Image.UnidentifiedImageError:
        file.seek(0)
        if re.match(rb"(?s)....ftyp(hei[cxms]|hev[cx])", file.read(12)):
            raise _make_format_error(name, "HEIC") from None
        if image_format := _UNSUPPORTED_FORMATS.get(Path(name).suffix.lower()):
            raise _make_format_error(name, image_format) from None
        if name.lower().endswith((".avif", ".avifs")):
            raise InputError(f"{name}: damaged AVIF, or Pillow is older than 11.3") from None
        raise InputError(f"{name}: not an image in a known format") from None
    if header.format not in _OPENCV_FORMATS | _PILLOW_FORMATS:
        raise _make_format_error(name, str(header.format))
    check_size(*header.size, name)
    return header


def _load_trailing_exif(header: Any, data: bytes | memoryview) -> None:
    """Load a PNG whose EXIF chunk follows the pixel data, which adds it to `header.info`."""
    if header.format == "PNG" and "exif" not in header.info and re.search(b"eXIf(II|MM)", data):
        header.load()


def _get_orientation(header: Any) -> int:
    tags = header.tag_v2 if header.format == "TIFF" else Image.Exif()
    if header.format != "TIFF":
        with suppress(SyntaxError, struct.error):  # corrupt EXIF data means no orientation
            tags.load(header.info.get("exif", b""))
    orientation = tags.get(_ORIENTATION_TAG)
    return orientation if orientation in _ORIENTATION_TRANSFORMS else 1


def _is_animation(header: Any) -> bool:
    return header.format in _ANIMATION_FORMATS and header.is_animated


def _has_alpha(header: Any) -> bool:
    mode = header.palette.mode if header.mode == "P" else header.mode
    return mode in ("RGBA", "LA", "PA") or "transparency" in header.info


def _requires_pillow(header: Any) -> bool:
    """Whether OpenCV lacks the format in some version, or would drop the alpha."""
    if header.format in _PILLOW_FORMATS or _is_animation(header):
        return True
    return _has_alpha(header) and header.mode in ("1", "L", "LA", "P", "PA")


def _decode_with_pillow(header: Any) -> np.ndarray:
    return cv2.cvtColor(np.asarray(header.convert("RGBA")), cv2.COLOR_RGBA2BGRA)


def _decode_with_opencv(data: bytes | memoryview, header: Any, name: str) -> np.ndarray:
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    image = cv2.imdecode(
        np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED if _has_alpha(header) else flags
    )
    if image is None:
        raise InputError(f"{name}: the {header.format} image is damaged or truncated")
    if image.dtype.kind != "u":
        raise InputError(f"{name}: the sample type is {image.dtype}; convert it to uint8 or uint16")
    if header.format == "TIFF" and image.itemsize == 1 and image.shape[2:] == (4,):
        # OpenCV premultiplies 8-bit TIFF pixels by their alpha.
        return image if image[..., 3].min() == 255 else _decode_with_pillow(header)
    return image


def _apply_orientation(image: np.ndarray, orientation: int) -> np.ndarray:
    transform = _ORIENTATION_TRANSFORMS.get(orientation)
    return np.ascontiguousarray(transform(image)) if transform else image


def _remove_alpha(image: np.ndarray) -> np.ndarray:
    if has_transparency(image):
        return convert_to_8_bit(image)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR) if image.shape[2:] == (4,) else image
