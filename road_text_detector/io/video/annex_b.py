"""Split H.264 and H.265 Annex B byte streams into pictures, without decoding them."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

START_CODE = b"\x00\x00\x01"


class NalSyntax(NamedTuple):
    """The NAL unit header layout and the `nal_unit_type` values of one codec."""

    header_size: int
    type_shift: int
    type_mask: int
    slice_types: Container[int]
    idr_types: Container[int]
    key_types: Container[int]
    parameter_set_types: Container[int]
    pps_type: int


_SYNTAXES = {
    "h264": NalSyntax(1, 0, 0x1F, (1, 2, 5), (5,), (5,), (7, 8), 8),
    "hevc": NalSyntax(2, 1, 0x3F, range(22), (19, 20), range(16, 22), (32, 33, 34), 34),
}


class Picture(NamedTuple):
    """One access unit, or only an `error` if its packet is unreadable."""

    codec: str = ""
    data: bytes = b""
    parameter_sets: bytes = b""
    """The VPS, SPS and PPS in effect, which a new decoder needs before `data`."""
    is_key: bool = False
    """Decoding can start here. Unless `is_idr`, the next pictures may refer to earlier ones."""
    is_idr: bool = False
    error: str = ""


class PictureParser:
    """Tracks the parameter sets of one stream, since a camera may send them only once."""

    def __init__(self) -> None:
        self._codec = ""
        self._units: dict[tuple[int, int], bytes] = {}
        self._parameter_sets = b""

    def parse_packet(self, codec: str, data: bytes) -> list[Picture]:
        """Return the pictures in `data`: usually one, and none if it has only metadata units.

        Data without a start code gives one picture, so that its loss is reported on decoding.
        """
        if codec != self._codec:
            self._codec, self._units, self._parameter_sets = codec, {}, b""
        syntax = _SYNTAXES[codec]
        prefix, *units = data.split(START_CODE)
        if not units or prefix.strip(b"\0"):
            return [Picture(error=f"damaged {codec} packet: no Annex B start code")]
        groups: list[tuple[list[bytes], bytes, int]] = []
        pending_units: list[bytes] = []
        for unit in units:
            if len(unit) <= syntax.header_size:
                continue
            unit_type = unit[0] >> syntax.type_shift & syntax.type_mask
            if unit_type in syntax.parameter_set_types:
                self._store_parameter_set(syntax, unit_type, unit.rstrip(b"\0"))
            pending_units.append(unit)
            if unit_type in syntax.slice_types:
                # In both codecs the first bit of a slice header marks a picture's first slice.
                if not groups or unit[syntax.header_size] & 0x80:
                    groups.append(([b""], self._parameter_sets, unit_type))
                groups[-1][0].extend(pending_units)
                pending_units.clear()
        return [
            Picture(
                codec,
                START_CODE.join(group),
                parameter_sets,
                slice_type in syntax.key_types,
                slice_type in syntax.idr_types,
            )
            for group, parameter_sets, slice_type in groups
        ]

    def _store_parameter_set(self, syntax: NalSyntax, unit_type: int, unit: bytes) -> None:
        is_pps = unit_type == syntax.pps_type
        key = unit_type, _read_exp_golomb(unit[syntax.header_size :]) if is_pps else 0
        if self._units.get(key) == unit:
            return
        if not is_pps:  # a changed VPS or SPS invalidates the sets that refer to it
            self._units = {k: v for k, v in self._units.items() if k[0] < unit_type}
        self._units[key] = unit
        self._parameter_sets = b"".join(START_CODE + u for _, u in sorted(self._units.items()))


def _read_exp_golomb(data: bytes) -> int:
    """Return the unsigned Exp-Golomb value at the start of `data`; exact up to 4094."""
    bits = int.from_bytes(data[:3].ljust(3, b"\0"), "big")
    code_length = 2 * (24 - bits.bit_length()) + 1
    return (bits >> max(24 - code_length, 0)) - 1
