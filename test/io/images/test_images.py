import io
import json
import resource
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, TiffImagePlugin, features
from support.scenes import compute_f_score, get_error_lines, get_polygons, render_sign, run_cli
from support.transparency import render_transparent_text

from road_text_detector import InputError
from road_text_detector.io.images.files import (
    IMAGE_SUFFIXES,
    read_image,
    read_image_geometry,
    read_image_pages,
)

IMAGE, BOXES = render_sign()
PIL_IMAGE = Image.fromarray(IMAGE[..., ::-1].copy())


def save_rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PIL_IMAGE.rotate(90, expand=True).save(path, exif=exif, quality=95)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("rotated.jpg", save_rotated),
        ("rotated.png", save_rotated),
        ("rotated.webp", save_rotated),
        ("rotated.tif", lambda p: PIL_IMAGE.rotate(90, expand=True).save(p, tiffinfo={0x0112: 6})),
        ("cmyk.jpg", lambda p: PIL_IMAGE.convert("CMYK").save(p, quality=95)),
        ("cmyk.tif", lambda p: PIL_IMAGE.convert("CMYK").save(p)),
        ("palette.png", lambda p: PIL_IMAGE.quantize(64).save(p)),
        ("alpha.png", lambda p: PIL_IMAGE.convert("RGBA").save(p)),
        ("frame.webp", PIL_IMAGE.save),
        ("twelve.tif", lambda p: cv2.imwrite(str(p), IMAGE.astype(np.uint16) << 4)),
        ("標識 [1] (a).JPG", PIL_IMAGE.save),
        ("really_png.jpg", lambda p: PIL_IMAGE.save(p, "PNG")),
    ],
)
def test_detections_are_independent_of_the_file_format(detector, tmp_path, name, save):
    save(tmp_path / name)
    assert compute_f_score(BOXES, get_polygons(detector.detect(read_image(tmp_path / name)))) == 1


@pytest.mark.parametrize("orientation", range(1, 10))
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_exif_orientation_is_applied_to_pixels_and_points(tmp_path, orientation, mode, suffix):
    stored = Image.new(mode, (30, 20), "black")
    stored.putpixel((7, 3), (255,) * len(mode))
    stored.getexif()[0x0112] = orientation
    stored.save(path := tmp_path / f"a{suffix}", exif=stored.getexif())
    stored.info["exif"] = stored.getexif().tobytes()
    expected = np.asarray(ImageOps.exif_transpose(stored).convert("RGB"))
    assert np.array_equal(read_image(path), expected)
    geometry = read_image_geometry(path)
    assert geometry.size == expected.shape[1::-1]
    ((x, y),) = geometry.orient_points(np.array([[7.5, 3.5]]))
    assert expected[int(y), int(x), 0] == 255


def test_corrupt_exif_data_and_trailing_bytes_are_ignored(tmp_path):
    PIL_IMAGE.save(tmp_path / "a.jpg", exif=b"Exif\0\0nonsense")
    with (tmp_path / "a.jpg").open("ab") as file:
        file.write(b"\xff\xda a phone's video")
    assert read_image(tmp_path / "a.jpg").shape == IMAGE.shape


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".bmp"])
@pytest.mark.parametrize("fraction", [0, 0.01, 0.6, 0.95])
def test_truncated_file_is_rejected(tmp_path, suffix, fraction):
    data = cv2.imencode(suffix, IMAGE)[1].tobytes()
    (tmp_path / f"truncated{suffix}").write_bytes(data[: int(fraction * len(data))])
    with pytest.raises(InputError, match=f"truncated{suffix}: "):
        read_image(tmp_path / f"truncated{suffix}")


def test_directory_is_read_in_natural_order_without_non_images(tmp_path):
    for name in ("frame10.png", "Frame2.PNG", "frame1.png"):
        PIL_IMAGE.save(tmp_path / name)
    for name in ("._frame1.png", "Thumbs.db", "gt_frame1.txt"):
        (tmp_path / name).write_text("not an image")
    process = run_cli("detect", tmp_path)
    names = [json.loads(row)["source"].split("/")[-1] for row in process.stdout.splitlines()]
    assert (process.returncode, names) == (0, ["frame1.png", "Frame2.PNG", "frame10.png"])


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_oversized_image_is_rejected_within_memory_and_cpu_limits(tmp_path, side):
    def encode_chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (700 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    header = encode_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 2, 0, 0, 0))
    body = encode_chunk(b"IDAT", zlib.compress(bytes(10**6))) + encode_chunk(b"IEND", b"")
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + body)
    process = run_cli("detect", tmp_path / "huge.png", preexec_fn=set_resource_limits)
    assert process.returncode == 1 and "limit of 150 megapixels" in get_error_lines(process)[0]


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGBA"), ("a.png", "LA"), ("a.png", "P"), ("a.tif", "RGBA"), ("a.tif", "LA")]
    + [
        ("a.webp", "RGBA"),
        ("a.gif", "RGBA"),
        ("a.tga", "RGBA"),
        ("16.png", None),
        ("16.tif", None),
    ],
)
def test_text_on_a_transparent_background_is_detected(detector, tmp_path, level, name, mode):
    image, boxes = render_transparent_text([level], hidden_level=level)
    if mode is None:
        cv2.imwrite(str(tmp_path / name), image.astype(np.uint16) * 257)
    elif mode == "P":
        Image.fromarray(image).quantize().save(tmp_path / name)
    else:
        Image.fromarray(image).convert(mode).save(tmp_path / name)
    assert compute_f_score(boxes, get_polygons(detector.detect(read_image(tmp_path / name)))) == 1


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".webp", ".png", ".avif"])
def test_every_page_is_read(tmp_path, suffix):
    if suffix == ".avif" and "avif" not in features.get_supported():
        pytest.skip("this Pillow version has no AVIF codec")
    first, *others = (Image.new("RGB", (64, 48), (level, 0, 0)) for level in (50, 130, 210))
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=others, duration=40)
    assert suffix in IMAGE_SUFFIXES
    pages = list(read_image_pages(path))
    assert [page.shape for page in pages] == [(48, 64, 3)] * 3
    assert [page[..., 2].mean() for page in pages] == pytest.approx([50, 130, 210], abs=4)
    assert np.array_equal(read_image(path), pages[0])


def test_tiff_pages_keep_their_size_and_bit_depth(tmp_path):
    pages = [IMAGE, IMAGE[:100].astype(np.uint16) << 4, IMAGE[:, :50, 0]]
    cv2.imwritemulti(str(path := tmp_path / "a.tif"), pages)
    for page, expected in zip(read_image_pages(path), pages, strict=True):
        assert np.array_equal(page, expected)


def test_tiff_thumbnail_is_not_a_page(tmp_path):
    writer = TiffImagePlugin.AppendingTiffWriter(buffer := io.BytesIO())
    for subfile_type, width in [(0, 64), (1, 8), (2, 32)]:
        Image.new("L", (width, 8)).save(writer, "TIFF", tiffinfo={254: subfile_type})
        writer.newFrame()
    (path := tmp_path / "a.tif").write_bytes(buffer.getvalue())
    assert [page.shape[1] for page in read_image_pages(path)] == [64, 32]


@pytest.mark.parametrize("suffix", [".tif", ".gif"])
def test_pages_before_a_truncation_are_read(tmp_path, suffix):
    others = [PIL_IMAGE.rotate(angle) for angle in (180, 5)]
    PIL_IMAGE.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=others)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    pages = read_image_pages(path)
    assert next(pages).shape == IMAGE.shape
    with pytest.raises(InputError, match="(page 2|frame 1): .*truncated"):
        next(pages)


@pytest.mark.parametrize("sample_type", ["float32", "float64", "int8", "int16", "int32"])
def test_tiff_sample_type_is_named(tmp_path, sample_type):
    if sample_type.startswith("float"):
        options = [cv2.IMWRITE_TIFF_COMPRESSION, 1]
        cv2.imwrite(str(tmp_path / "a.tif"), np.ones((8, 8, 3), sample_type), options)
    else:
        mode = {"int8": "L", "int16": "I;16", "int32": "I"}[sample_type]
        Image.new(mode, (8, 8)).save(tmp_path / "a.tif", tiffinfo={TiffImagePlugin.SAMPLEFORMAT: 2})
    with pytest.raises(InputError, match=f"a.tif: the TIFF sample type is {sample_type}"):
        list(read_image_pages(tmp_path / "a.tif"))


@pytest.mark.parametrize(
    ("name", "data", "image_format"),
    [
        ("a.HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        ("heic.jpg", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        ("a.jxl", b"\xff\x0a" + bytes(20), "JPEG XL"),
        ("a.exr", b"v/1\x01" + bytes(20), "OpenEXR"),
        ("a.dng", cv2.imencode(".tif", IMAGE[:8, :8])[1].tobytes(), "camera raw"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_format_is_named(tmp_path, name, data, image_format):
    (path := tmp_path / name).write_bytes(data)
    assert path.suffix.lower() in IMAGE_SUFFIXES
    with pytest.raises(InputError, match=f"{name}: the {image_format} format is not supported"):
        list(read_image_pages(path))
