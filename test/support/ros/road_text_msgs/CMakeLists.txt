# The repository's road_text_msgs, without the C++ type supports.
cmake_minimum_required(VERSION 3.20)
project(road_text_msgs)
include(../generate_messages.cmake)
generate_messages(std_msgs geometry_msgs)
