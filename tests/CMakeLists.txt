find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

# A test may do fewer rounds under a sanitizer.
if(CLQ_SANITIZE)
  add_compile_definitions(CLQ_SANITIZED=true)
else()
  add_compile_definitions(CLQ_SANITIZED=false)
endif()

# clq_test(<name> SOURCES <file>... USES <target>... [ALONE <filter>]) builds one GoogleTest program and registers its
# tests. They share a kernel cache inside the build folder, and leave the user's alone.
function(clq_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "ALONE" "SOURCES;USES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_USES} GTest::gtest_main)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>) # The tests' own code is not hot, and builds three times faster.
  set(options DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
              PROPERTIES TIMEOUT 300 ENVIRONMENT CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
  gtest_discover_tests(${name} TEST_FILTER -${test_ALONE} ${options})
  if(test_ALONE) # A filter for the tests beside which no other may run.
    gtest_discover_tests(${name} TEST_FILTER ${test_ALONE} ${options} RUN_SERIAL ON)
  endif()
endfunction()

add_subdirectory(toolchain)
add_subdirectory(schedule)
if(TARGET clq-cc)
  add_subdirectory(api)
  add_subdirectory(model)
  add_subdirectory(fuzz)
  add_subdirectory(opencl)
  add_subdirectory(process)
  add_subdirectory(inspect)
endif()
if(NOT CLQ_SANITIZE STREQUAL thread) # These run none of the library's threads.
  add_subdirectory(binary)
  if(TARGET clq-cc)
    add_subdirectory(compiler)
  endif()
endif()
if(NOT CLQ_SANITIZE) # These run programs that race on purpose.
  add_subdirectory(cli)
endif()
if(CLQ_COMPILER AND CLQ_INSTALL AND NOT CLQ_SANITIZE)
  add_subdirectory(install)
endif()
if(TARGET clq-cc AND CLQ_CUDA)
  add_subdirectory(driver)
endif()
