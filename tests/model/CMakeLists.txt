# Seeded random programs, and a sequential model of them.
add_library(model STATIC cells.cpp generator.cpp judge.cpp order.cpp runner.cpp)
set_target_properties(model PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(model PUBLIC ${PROJECT_SOURCE_DIR} INTERFACE ..)
target_compile_definitions(model PUBLIC CL_TARGET_OPENCL_VERSION=300)
target_compile_options(model PRIVATE -O1)
target_link_libraries(model PUBLIC clq_opencl_headers Boost::headers Threads::Threads)

clq_test(model_test SOURCES model_test.cpp USES model clq::clq)
clq_test(fault_test SOURCES fault_test.cpp faulty_device.cpp USES model clq_api clq_host)
add_test(NAME model_test_on_three_devices COMMAND model_test)
set_tests_properties(model_test_on_three_devices PROPERTIES TIMEOUT 300
                     ENVIRONMENT "CLQ_DEVICE_COPIES=3;MODEL_COMMANDS=5000;CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
