"""The definitions of `road_text_msgs`, and the messages of a bag, without ROS."""

import math
from dataclasses import replace
from typing import get_args, get_type_hints

import pytest
from support.records import FULL_SIGN, LIMIT, UNKNOWN_SIGN, convert_to_record

from road_text_detector import FrameResult, SignEvent
from road_text_detector.enumerations import DIRECTIONS, KINDS, ROLES
from road_text_detector.io.bags.writer import get_message_types, get_message_typestore, make_header
from road_text_detector.io.messages.definitions import load_definitions
from road_text_detector.io.messages.topics import RESULT_TOPICS, TopicWriter
from road_text_detector.serialization import _list_exports, serialize_result

HEADER = make_header(5, "camera")
EVENT_KINDS = *get_args(get_type_hints(SignEvent)["kind"]), "withdrawn"


def create_writer():
    """A writer, and its messages by topic after serialisation."""
    messages, store = {}, get_message_typestore()

    def store_message(name, message):
        type_name = RESULT_TOPICS[name].type_name
        data = store.serialize_cdr(message, type_name)
        messages.setdefault(name, []).append(store.deserialize_cdr(data, type_name))

    return TopicWriter(get_message_types(), store_message), messages


def list_exported_keys(result_type, format_name):
    keys = set()
    for name, export, nested_type in _list_exports(result_type, format_name):
        is_inlined = export.is_inlined
        keys |= list_exported_keys(nested_type, format_name) if is_inlined else {export.key or name}
    return keys


@pytest.mark.parametrize(
    ("name", "values_by_prefix"),
    [
        ("Sign", {"KIND": KINDS}),
        ("SignLine", {"ROLE": ROLES, "ARROW": DIRECTIONS}),
        ("SignEvent", {"KIND": EVENT_KINDS}),
    ],
)
def test_constants_equal_the_enumerations(name, values_by_prefix):
    constants, _ = load_definitions()[f"road_text_msgs/msg/{name}"]
    assert {key: value for key, _, value in constants} == {
        f"{prefix}_{value.upper()}": value
        for prefix, values in values_by_prefix.items()
        for value in values
    }


@pytest.mark.parametrize(
    ("name", "result", "format_name", "other_fields"),
    [
        ("Sign", FULL_SIGN, "record", set()),
        ("SignLine", FULL_SIGN.lines[0], "record", set()),
        ("Position", FULL_SIGN.position, "record", set()),
        ("SpeedLimit", LIMIT, "frame", {"header", "is_known"}),
    ],
)
def test_fields_equal_the_exported_attributes(name, result, format_name, other_fields):
    _, fields = load_definitions()[f"road_text_msgs/msg/{name}"]
    assert set(dict(fields)) == list_exported_keys(type(result), format_name) | other_fields


def test_sign_has_the_values_of_its_record():
    writer, messages = create_writer()
    writer.write_frame(HEADER, FrameResult([], [FULL_SIGN, UNKNOWN_SIGN]))
    ((full, unknown),) = (array.signs for array in messages["road_signs"])
    assert convert_to_record(full) == serialize_result(FULL_SIGN, "record")
    assert (unknown.kind, unknown.conditions, unknown.position.frame_id) == ("", [], "")
    numbers = unknown.value, unknown.distance_m, unknown.facing, unknown.latitude
    assert all(map(math.isnan, [*numbers, unknown.position.x]))


def test_each_event_is_one_message():
    writer, messages = create_writer()
    events = [SignEvent(kind, FULL_SIGN) for kind in EVENT_KINDS[:3]]
    writer.write_events(HEADER, [*events, SignEvent("ended", UNKNOWN_SIGN, is_withdrawn=True)])
    assert [(x.kind, x.sign.id) for x in messages["road_sign_events"]] == [
        ("confirmed", 7), ("updated", 7), ("ended", 7), ("withdrawn", 8)
    ]  # fmt: skip


def test_limit_is_written_at_first_and_on_each_change():
    writer, messages = create_writer()
    for limit in (None, None, LIMIT, LIMIT, replace(LIMIT, value=30, unit=None), None):
        writer.write_frame(HEADER, FrameResult([], speed_limit=limit))
    assert [(x.is_known, str(x.value), x.unit, x.sign_id) for x in messages["speed_limit"]] == [
        (False, "nan", "", 0), (True, "60.0", "km/h", 7), (True, "30.0", "", 7),
        (False, "nan", "", 0),
    ]  # fmt: skip


def test_no_message_is_built_unless_it_is_requested():
    writer = TopicWriter({}, pytest.fail, is_requested=lambda name: False)  # no type exists
    writer.write_frame(HEADER, FrameResult(UNKNOWN_SIGN.lines, [UNKNOWN_SIGN]))
    writer.write_events(HEADER, [SignEvent("confirmed", UNKNOWN_SIGN)])
