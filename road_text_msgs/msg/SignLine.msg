# One line of text on a sign. An unknown float is NaN, and an unknown string is empty.

string ROLE_DESTINATION=destination
# A road number.
string ROLE_ROUTE=route
string ROLE_EXIT=exit
string ROLE_DISTANCE=distance
string ROLE_OTHER=other

string ARROW_UP=up
string ARROW_UP_RIGHT=up_right
string ARROW_RIGHT=right
string ARROW_DOWN_RIGHT=down_right
string ARROW_DOWN=down
string ARROW_DOWN_LEFT=down_left
string ARROW_LEFT=left
string ARROW_UP_LEFT=up_left

# UTF-8. Empty if the line was not read reliably.
string text
# The confidence of `text`, from 0 to 1.
float64 text_score
# One of the ROLE_ constants, on a direction sign or a route sign.
string role
# One of the ARROW_ constants: the arrow that applies to this line of a direction sign.
string arrow
# The four corners of the box in pixels, clockwise from the top left. z is 0.
geometry_msgs/Polygon polygon
# The detection confidence, from 0 to 1.
float64 score
