# The centre of a sign in a fixed frame. If it is unknown, frame_id is empty and the rest is NaN.

string frame_id
# In metres.
float64 x
float64 y
float64 z
# In metres. The true position is within twice this distance about 95% of the time.
float64 std
