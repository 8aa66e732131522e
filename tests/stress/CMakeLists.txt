if(NOT TARGET gantry_cpu)
    return()
endif()

add_library(test_stress_kernels STATIC kernels.c)
target_include_directories(test_stress_kernels PUBLIC ${PROJECT_SOURCE_DIR}/tests)

# The driver is linked into this one, so that its calls can be wrapped. Those for pages are wrapped in a step of their
# own, which leaves out LLVM's.
add_custom_command(OUTPUT driver.o DEPENDS gantry_cpu $<TARGET_OBJECTS:gantry_cpu> COMMAND_EXPAND_LISTS
                   COMMAND ${CMAKE_LINKER} -r --wrap=mmap --wrap=munmap --wrap=mprotect -o driver.o
                           $<TARGET_OBJECTS:gantry_cpu>)
gantry_test(stress_allocations SOURCES allocations.c shortage.c driver.o
            LIBRARIES test_failing test_stress_kernels test_inputs $<TARGET_PROPERTY:gantry_cpu,LINK_LIBRARIES>)
target_link_options(test_stress_allocations PRIVATE LINKER:--wrap=pthread_create,--wrap=tsearch)

gantry_test(stress_driver_threads SOURCES driver_threads.c crowd.c LIBRARIES test_situation test_stress_kernels test_inputs)
gantry_test(stress_api_threads SOURCES api_threads.c crowd.c LIBRARIES test_situation test_stress_kernels test_inputs gantry)
gantry_test(stress_cycles SOURCES cycles.c footprint.c LIBRARIES test_driver test_stress_kernels test_inputs gantry)
