cmake_minimum_required(VERSION 3.20)
project(ffmpeg_image_transport_msgs)
include(../generate_messages.cmake)
generate_messages(std_msgs)
