add_library(test_situation STATIC situation.c)
target_link_libraries(test_situation PUBLIC test_driver Threads::Threads)
foreach(topic contexts memory modules streams graphs guest processes)
    gantry_test(driver_${topic} SOURCES ${topic}.c LIBRARIES test_situation)
endforeach()
gantry_test(driver_entries SOURCES entries.c LIBRARIES test_driver gantry_image)

add_library(test_constructor MODULE constructor.c)
set_target_properties(test_constructor PROPERTIES OUTPUT_NAME constructor
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/data/driver)
add_dependencies(test_driver_guest test_constructor)
target_link_libraries(test_driver_guest PRIVATE ${CMAKE_DL_LIBS})
