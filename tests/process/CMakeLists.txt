# Whole processes, on clq's first device. These programs find clq-cc and the ICD from their own place in bin/.
add_library(scenario OBJECT scenario.cpp ../opencl/fixture.cpp)
target_compile_definitions(scenario PUBLIC CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_1_APIS
                                           CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_compile_options(scenario PRIVATE -O0)
target_link_libraries(scenario PUBLIC clq_opencl_headers clq_public_headers GTest::gmock)

clq_test(process_test SOURCES builds_test.cpp host_test.cpp stored_test.cpp USES scenario clq::clq clq_binary)
add_dependencies(process_test clq-cc)
target_link_options(process_test PRIVATE LINKER:--wrap=pwrite)
set_source_files_properties(stored_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS STORED_FOLDER="${PROJECT_SOURCE_DIR}/tests/binary")

if(CLQ_OPENCL_LOADER)
  add_library(libraries_suite OBJECT libraries_test.cpp)
  target_compile_options(libraries_suite PRIVATE -O0)
  target_link_libraries(libraries_suite PRIVATE scenario)
  # link_order_test(<name> <library>...) links the libraries in this order.
  function(link_order_test name)
    add_executable(${name})
    target_link_libraries(${name} PRIVATE libraries_suite scenario ${ARGN} GTest::gtest_main)
    target_link_options(${name} PRIVATE LINKER:--no-as-needed)
    add_dependencies(${name} clq-cc clq_icd)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
  endfunction()
  link_order_test(clq_before_loader_test clq::clq ${CLQ_OPENCL_LOADER})
  link_order_test(clq_after_loader_test ${CLQ_OPENCL_LOADER} clq::clq)
endif()

if(CLQ_NVCC)
  clq_test(cuda_runtime_test SOURCES add.cu cuda_runtime_test.cpp USES scenario clq::clq CUDA::toolkit)
  add_dependencies(cuda_runtime_test clq-cc)
endif()
