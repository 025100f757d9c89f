"""Label files. Each module reads one format; `directory` combines the text line formats."""

from .directory import find_labelled_images, list_dataset_files, read_labelled_directory
from .label import DONT_CARE, Label, LabelledImage

__all__ = [
    "DONT_CARE",
    "Label",
    "LabelledImage",
    "find_labelled_images",
    "list_dataset_files",
    "read_labelled_directory",
]
