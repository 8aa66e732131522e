# build/java/gantry.jar, where a JDK is installed. A JVM cannot load libraries that were built with the sanitizers.
find_package(Java 17 QUIET COMPONENTS Development)
if(Java_FOUND)
    file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
    cmake_path(GET javac PARENT_PATH tools)
    cmake_path(GET tools PARENT_PATH jdk)
endif()
if(NOT Java_FOUND OR NOT EXISTS ${jdk}/include/jni.h OR GANTRY_SANITIZE)
    message(STATUS "The Java binding is left out: it needs a JDK of version 17 or later, and no sanitizers")
    return()
endif()

set(folder ${PROJECT_BINARY_DIR}/java)
set(jar ${folder}/gantry.jar)
set(GANTRY_JDK ${jdk} PARENT_SCOPE)
set(GANTRY_JAR ${jar} PARENT_SCOPE)

add_library(gantry_jni_headers INTERFACE)
target_include_directories(gantry_jni_headers SYSTEM INTERFACE ${jdk}/include ${jdk}/include/linux)

file(GLOB bridge CONFIGURE_DEPENDS jni/*.c)
add_library(gantry_jni MODULE ${bridge} ../printed.c)
target_link_libraries(gantry_jni PRIVATE gantry gantry_jni_headers Threads::Threads)
# The JVM unloads a library with its class loader, while devices and threads still hold this one's callbacks.
target_link_options(gantry_jni PRIVATE LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(gantry_jni PROPERTIES OUTPUT_NAME gantry-jni LIBRARY_OUTPUT_DIRECTORY ${folder}
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

# gantry_javac(FOLDER SOURCES file... [CLASS_PATH jar...] [FLAGS flag...]): compiles into FOLDER, and makes FOLDER.stamp.
function(gantry_javac classes)
    cmake_parse_arguments(JAVAC "" "" "SOURCES;CLASS_PATH;FLAGS" ${ARGN})
    if(JAVAC_CLASS_PATH)
        list(JOIN JAVAC_CLASS_PATH : path)
        list(APPEND JAVAC_FLAGS -cp ${path})
    endif()
    if(GANTRY_WERROR)
        list(APPEND JAVAC_FLAGS -Werror)
    endif()
    file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${classes})
    add_custom_command(OUTPUT ${classes}.stamp
                       COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
                       COMMAND ${Java_JAVAC_EXECUTABLE} -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC --release 17 -g
                               -encoding UTF-8 -proc:none -Xlint:all ${JAVAC_FLAGS} -d ${classes} ${JAVAC_SOURCES}
                       COMMAND ${CMAKE_COMMAND} -E touch ${classes}.stamp
                       DEPENDS ${JAVAC_SOURCES} ${JAVAC_CLASS_PATH} COMMENT "Compiling ${name}" VERBATIM)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.java)
gantry_javac(${folder}/classes SOURCES ${sources} FLAGS -Xdoclint:all/protected)

set(libraries gantry_jni gantry)
set(files libgantry-jni.so=$<TARGET_FILE:gantry_jni> libgantry.so.1=$<TARGET_FILE:gantry>)
if(TARGET gantry_cpu)
    list(APPEND libraries gantry_cpu)
    list(APPEND files gantry/cpu/libcuda.so.1=$<TARGET_FILE:gantry_cpu>)
endif()
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR}) # as the JVM calls it

# The jar is not compressed: that would add seconds to each build that touches the CPU driver.
add_custom_command(OUTPUT ${jar}
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder}/resources -DPLATFORM=linux-${architecture}
                           -DSTRIP=${CMAKE_STRIP} "-DFILES=${files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/Pack.cmake
                   COMMAND ${jdk}/bin/jar -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC --create --no-compress --file ${jar}
                           --module-version ${PROJECT_VERSION} -C ${folder}/classes . -C ${folder}/resources .
                   DEPENDS ${folder}/classes.stamp ${libraries} Pack.cmake pom.xml COMMENT "Packing gantry.jar" VERBATIM)
add_custom_target(gantry_jar ALL DEPENDS ${jar})
add_dependencies(product gantry_jar)

add_custom_target(javadoc
                  COMMAND ${jdk}/bin/javadoc -J-XX:TieredStopAtLevel=1 -quiet -Werror -Xdoclint:all -encoding UTF-8
                          -d ${folder}/javadoc ${sources}
                  VERBATIM)
