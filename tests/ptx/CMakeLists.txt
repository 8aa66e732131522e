gantry_test(ptx_parser SOURCES main.c errors.c tree.c robustness.c print.c LIBRARIES gantry_ptx test_failing)
