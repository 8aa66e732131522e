if(GANTRY_SANITIZE OR NOT GANTRY_JAVA OR NOT TARGET gantry_cpu)
    return()
elseif(NOT TARGET gantry_jar)
    gantry_tests_need_toolkit(java)
    return()
endif()

# java_test(NAME COMMAND...)
function(java_test name)
    add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION "WARNING in native|WARNING: JNI|Warning: Calling"
                         ENVIRONMENT "GANTRY_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache;GANTRY_DEBUG=validate")
endfunction()

java_test(java_installed ${CMAKE_CURRENT_SOURCE_DIR}/installed ${GANTRY_JDK} ${GANTRY_JAR})

# Debian's JUnit 5. Its jars name what they need, but for these.
foreach(name junit-jupiter-api junit-jupiter-engine junit-platform-commons junit-platform-console junit-platform-engine
             junit-platform-launcher junit-platform-reporting apiguardian-api opentest4j picocli)
    if(NOT EXISTS /usr/share/java/${name}.jar)
        gantry_tests_need_toolkit(java_junit)
        return()
    endif()
    list(APPEND junit /usr/share/java/${name}.jar)
endforeach()

set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
file(GLOB sources CONFIGURE_DEPENDS suite/*.java)
gantry_javac(${classes} SOURCES ${sources} CLASS_PATH ${GANTRY_JAR} ${junit} FLAGS -Xlint:-path,-try)
add_custom_target(test_java ALL DEPENDS ${classes}.stamp)
add_dependencies(test_java gantry_jar)

list(JOIN junit : path)
set(run -cp ${GANTRY_JAR}:${classes}:${CMAKE_CURRENT_SOURCE_DIR}:${path}
        org.junit.platform.console.ConsoleLauncher --disable-banner --disable-ansi-colors --fail-if-no-tests)
set(java ${GANTRY_JDK}/bin/java)
java_test(java_junit ${java} -Xcheck:jni ${run} --select-package suite)
java_test(java_signals ${java} ${run} --select-class suite.SignalTest)
# With the JDK's own chaining the JVM's handlers stay in front, and pass a kernel's faults on.
java_test(java_signals_chained env LD_PRELOAD=${GANTRY_JDK}/lib/libjsig.so ${java} -Xcheck:jni ${run}
          --select-class suite.SignalTest)
set_property(TEST java_signals_chained APPEND PROPERTY FAIL_REGULAR_EXPRESSION "handler modified")
