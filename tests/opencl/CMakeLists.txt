# The standard OpenCL API alone, on clq's first device: the GPU where there is one, else the host device.
add_library(opencl_suite OBJECT answer_sizes_test.cpp bad_arguments_test.cpp buffers_test.cpp builtins_test.cpp
                                events_test.cpp fixture.cpp habits_test.cpp launching_test.cpp ordering_test.cpp
                                programs_test.cpp queries_test.cpp replay_test.cpp sources_test.cpp waiting_test.cpp
                                devices_test.cpp generic_test.cpp groups_test.cpp half_test.cpp images_test.cpp
                                non_uniform_test.cpp shared_memory_test.cpp)
target_compile_definitions(opencl_suite PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_1_APIS
                                                CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_compile_options(opencl_suite PRIVATE -O0)
target_link_libraries(opencl_suite PRIVATE clq_opencl_headers GTest::gtest)

# One test takes all of a GPU's memory, so that another process could not make a context.
clq_test(opencl_test SOURCES $<TARGET_OBJECTS:opencl_suite> USES clq::clq ALONE Buffers.ALoopMayCreate*)
add_test(NAME several_devices_share_a_context COMMAND opencl_test --gtest_filter=SeveralDevices.*)
set_tests_properties(several_devices_share_a_context PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION SKIPPED
                     ENVIRONMENT "CLQ_DEVICE_COPIES=3;CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

# The same tests in one process, through the ICD loader.
find_library(CLQ_OPENCL_LOADER OpenCL DOC "The OpenCL ICD loader")
if(CLQ_OPENCL_LOADER)
  add_executable(opencl_icd_test $<TARGET_OBJECTS:opencl_suite>)
  target_link_libraries(opencl_icd_test PRIVATE ${CLQ_OPENCL_LOADER} GTest::gtest_main)
  add_dependencies(opencl_icd_test clq_icd)
  file(GENERATE OUTPUT vendors/clq.icd CONTENT "$<TARGET_FILE:clq_icd>\n")
  set(with_icd ${CMAKE_COMMAND} -E env OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/vendors/
               OCL_ICD_FILENAMES=$<TARGET_FILE:clq_icd> CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
  add_test(NAME opencl_suite_passes_through_the_icd_loader COMMAND ${with_icd} $<TARGET_FILE:opencl_icd_test>)
  set_tests_properties(opencl_suite_passes_through_the_icd_loader PROPERTIES TIMEOUT 600 RUN_SERIAL ON)

  # A program that is linked to no OpenCL library.
  add_executable(opencl_dlopen_test dlopen_test.cpp)
  target_compile_definitions(opencl_dlopen_test PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_link_libraries(opencl_dlopen_test PRIVATE clq_opencl_headers GTest::gtest_main ${CMAKE_DL_LIBS})
  add_dependencies(opencl_dlopen_test clq_icd)
  # The loader leaks its own tables when it is closed.
  add_test(NAME a_program_may_open_and_close_the_icd_loader
           COMMAND ${with_icd} LSAN_OPTIONS=detect_leaks=0 $<TARGET_FILE:opencl_dlopen_test>)
endif()
