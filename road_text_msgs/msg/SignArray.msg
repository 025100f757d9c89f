# The confirmed signs that are detected in one frame.

# The image's header.
std_msgs/Header header
Sign[] signs
