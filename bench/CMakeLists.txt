add_subdirectory(yardstick)
