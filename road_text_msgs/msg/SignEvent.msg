# A change in a sign's state. A sign is confirmed once, and later either ended or withdrawn.

string KIND_CONFIRMED=confirmed
# The sign's text, meaning or position has changed.
string KIND_UPDATED=updated
# The sign is out of view, and `sign` is its final record.
string KIND_ENDED=ended
# It proved to be part of another sign, on a vehicle, or no sign. Discard its earlier events.
string KIND_WITHDRAWN=withdrawn

# The header of the image that caused the event, or of the last one if the stream has ended.
std_msgs/Header header
# One of the KIND_ constants.
string kind
Sign sign
