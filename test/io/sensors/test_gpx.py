import pytest

from road_text_detector import InputError
from road_text_detector.io.sensors.gpx import read_gpx

TEXT = """\
<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="test" xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="1" lon="1"><time>2023-11-14T22:13:20Z</time></wpt>
<trk><name>Köln</name><trkseg>
<trkpt lat="48.3" lon="-11.3"><time>2023-11-14T23:13:22.5+01:00</time><hdop>3</hdop></trkpt>
<trkpt lat="48.4" lon="-11.4"/>
<trkpt lat="48.5" lon="-11.5"><time>2023-11-14T22:13:24Z</time><fix>none</fix></trkpt>
</trkseg></trk><trk><trkseg>
<trkpt lat="48.1" lon="-11.1"><time>2023-11-14T22:13:20Z</time></trkpt>
<trkpt lat="48.2" lon="-11.2"><time>2023-11-14T22:13:21</time></trkpt>
</trkseg></trk></gpx>
"""


def read_track(directory, data):
    (directory / "a.gpx").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_gpx(directory / "a.gpx")


def format_track(rows):
    """Each row has a latitude, a second and further elements."""
    points = (
        f'<trkpt lat="{latitude}" lon="8"><time>1970-01-01T00:00:{second:02}Z</time>{tags}</trkpt>'
        for latitude, second, tags in rows
    )
    return f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>"


VARIANTS = {
    "plain": TEXT,
    "bom-crlf": "\ufeff\r\n" + TEXT.replace("\n", "\r\n"),
    "gpx-1.0": TEXT.replace("1/1", "1/0").replace('"1.1"', '"1.0"'),
    "latin-1": TEXT.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "undeclared-latin-1": TEXT.encode("latin-1"),
    "utf-16": TEXT.replace("UTF-8", "UTF-16").encode("utf-16"),
    "fix-case": TEXT.replace("<hdop>", "<fix>3D</fix><hdop>").replace("none", "None"),
    "whitespace": TEXT.replace("<time>", "<time>\n  ").replace("</time>", " \n</time>"),
    "comma": TEXT.replace("<hdop>3", "<ele>5,5</ele><hdop>3,0").replace("48.1", "48,1"),
    "zone-name": TEXT.replace("+01:00", "+01:00[Europe/Berlin]"),
    "extension": TEXT.replace("</hdop>", "</hdop><extensions><x:time>1</x:time></extensions>"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_timed_fixes_of_all_tracks_are_read_in_order(tmp_path, name):
    track = read_track(tmp_path, VARIANTS[name])
    assert not track.is_cut_off
    assert track.points == [
        (1_700_000_000_000_000_000, 48.1, -11.1, 2),
        (1_700_000_001_000_000_000, 48.2, -11.2, 2),
        (1_700_000_002_500_000_000, 48.3, -11.3, 6),
    ]


@pytest.mark.parametrize("padding", ["", "\0" * 99])
def test_file_that_is_cut_off_gives_its_complete_points(tmp_path, padding):
    text = format_track((49 - index, index, "") for index in range(4))
    for length in range(text.rindex("<trkpt"), text.rindex("</trkpt>")):
        track = read_track(tmp_path, text[:length] + padding)
        assert track.is_cut_off and [point.latitude for point in track.points] == [49, 48, 47]


def test_points_of_one_second_are_spread_in_the_order_of_the_file(tmp_path):
    tenths = range(7, 52)  # southwards, and with a partial first and last second
    track = read_track(tmp_path, format_track((60 - i, i // 10, "") for i in tenths))
    assert [point[:2] for point in track.points] == [(i * 10**8, 60 - i) for i in tenths]


def test_track_starts_at_its_first_point_even_without_a_fix(tmp_path):
    rows = [(0, i, "<fix>none</fix>") if i < 8 else (49, i, "") for i in range(12)]
    track = read_track(tmp_path, format_track(rows))
    assert (track.start_ns, track.points[0].stamp_ns) == (0, 8 * 10**9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</trk>", "</rte>", "not a valid GPX file"),
        ("48.1", "north", "lat is 'north'"),
        ("2023-11-14T", "11/14/23 ", "line 5 has '11/14/23"),
        ("48.1", "4806.0", "lat=4806.0"),
        ("time>", "name>", "three or more track points"),
        (TEXT, "", "not a valid GPX file"),
    ],
)
def test_invalid_file_is_named(tmp_path, old, new, message):
    (tmp_path / "a.gpx").write_text(TEXT.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=f"a.gpx:.*{message}"):
        read_gpx(tmp_path / "a.gpx")
