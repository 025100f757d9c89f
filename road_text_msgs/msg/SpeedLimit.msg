# The limit of the last sign that the vehicle has passed.
# This is no safety function, and it knows no implicit limits, such as those of towns.

# The header of the latest image. Before the first image, the stamp is the node's time.
std_msgs/Header header
# False does not mean that there is no limit.
bool is_known
# As it is written on the sign. NaN if the limit is unknown.
float64 value
# km/h or mph. Empty unless the sign or the setting signs.speed_unit states it.
string unit
# The id of the sign that set the limit. 0 if the limit is unknown.
uint32 sign_id
