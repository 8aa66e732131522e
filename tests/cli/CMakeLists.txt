gantry_test(cli_numbers SOURCES numbers.c LIBRARIES gantry_cli)
gantry_test(cli_csv SOURCES csv.c LIBRARIES gantry_cli)
gantry_test(cli_npy SOURCES npy.c LIBRARIES gantry_cli)

# These drive the real command through a shell.
add_library(test_cli_shell STATIC shell.c)
target_link_libraries(test_cli_shell PUBLIC test_inputs)
foreach(name arguments commands files launches limits outputs scenarios sources stopping terminal)
    gantry_test(cli_${name} SOURCES ${name}.c LIBRARIES test_cli_shell)
    add_dependencies(test_cli_${name} product)
endforeach()
