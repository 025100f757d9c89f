"""The exception for invalid input."""


class InputError(ValueError):
    """An image, file or setting is invalid. The one-line message names the input and the cause."""


_EXTRA_NOTES = {
    "read": " (it needs Python 3.14 or earlier; with ROS, use scripts/install.sh --read)"
}


def make_missing_extra_error(feature: str, extra: str) -> InputError:
    return InputError(
        f"{feature} requires an extra; in the road_text_detector checkout run: "
        f'pip install ".[{extra}]"{_EXTRA_NOTES.get(extra, "")}'
    )
