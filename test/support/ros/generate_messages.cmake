# Usage: generate_messages(DEPENDENCY...)
# Build the package's msg/*.msg for rclpy, which uses none of the C++ type supports.
macro(generate_messages)
  foreach(package ament_cmake rosidl_default_generators ${ARGN})
    find_package(${package} REQUIRED)
  endforeach()
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
  file(GLOB msgs RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg)
  rosidl_generate_interfaces(${PROJECT_NAME} ${msgs} DEPENDENCIES ${ARGN})
  # Most of the compile time is spent on the Fast CDR headers, which this parses only once.
  set_property(TARGET ${PROJECT_NAME}__rosidl_typesupport_fastrtps_c PROPERTY UNITY_BUILD ON)
  ament_package()
endmacro()
