# One physical sign, with the fields of a record of `road-text detect --signs`.
# An unknown float is NaN, an unknown string is empty, and an unknown integer is 0.

# A ringed disc, a zone, an LED display, or SPEED LIMIT.
string KIND_SPEED_LIMIT=speed_limit
# A struck-through limit or zone, or the disc that ends all limits. `value` is the limit that ends.
string KIND_SPEED_LIMIT_END=speed_limit_end
string KIND_MINIMUM_SPEED=minimum_speed
string KIND_ADVISORY_SPEED=advisory_speed
string KIND_WEIGHT_LIMIT=weight_limit
string KIND_HEIGHT_LIMIT=height_limit
string KIND_STOP=stop
# Destinations, exits and finger posts.
string KIND_DIRECTION=direction
# A road number that stands alone.
string KIND_ROUTE=route
string KIND_STREET_NAME=street_name
# A plate that qualifies another sign.
string KIND_SUPPLEMENTARY=supplementary
# Any other road sign with text, such as 40 AHEAD or a distance marker.
string KIND_OTHER=other

# It is the same in every frame, and is never reused.
uint32 id
# The confidence that this is a sign, from 0 to 1.
float64 score

# One of the KIND_ constants.
string kind
# A speed as it is written, tonnes or metres. Check `kind` and `conditions` before you use it.
float64 value
# km/h, mph, t or m. A speed has one only if the sign or the setting signs.speed_unit states it.
string unit
# The texts of the plates and lines that qualify the sign. An unread plate is an empty string.
string[] conditions
# The exit number on a direction sign.
string exit
# The distance to the junction, as a direction sign states it, in metres.
float64 distance_m

# In reading order, column by column.
SignLine[] lines
# Every arrow on the sign, as the ARROW_ constants of SignLine.
string[] arrows
# False if the sign visibly has text that was not read, or if reading is disabled.
bool is_complete

# The convex outline in the pixels of frame `frame`, clockwise from the top left. z is 0.
geometry_msgs/Polygon polygon
# The number of the frame that the polygons refer to. For an ended sign, that of its best view.
uint32 frame
# The numbers of the frames of the first and the latest detection.
uint32 first_frame
uint32 last_frame
# The stamps of those frames, in nanoseconds.
int64 first_stamp_ns
int64 last_stamp_ns
# The time of frame `frame` in ISO 8601, if the input gives it. Otherwise empty.
string utc_time

# It needs a calibration, and TF, odometry or GPS.
Position position
# The centre in WGS 84 degrees. It needs GPS.
float64 latitude
float64 longitude
# As position.std, including the error of the GPS fixes.
float64 geo_std
# The compass bearing of the sign's front, in degrees, if it has a latitude.
float64 facing
# Only for an ended sign that has a position: the id of the sign's first pass.
uint32 map_point
