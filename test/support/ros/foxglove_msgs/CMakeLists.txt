cmake_minimum_required(VERSION 3.20)
project(foxglove_msgs)
include(../generate_messages.cmake)
generate_messages(builtin_interfaces)
