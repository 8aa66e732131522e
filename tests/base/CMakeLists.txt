gantry_test(base_values SOURCES values.c LIBRARIES test_inputs)
gantry_test(base_file SOURCES file.c LIBRARIES test_inputs)
gantry_test(base_cache SOURCES cache.c LIBRARIES test_inputs)
gantry_test(base_spawn SOURCES spawn.c LIBRARIES test_inputs)
