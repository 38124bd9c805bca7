# The CUDA back end on a mock driver, and faults on a real GPU.

add_library(mock_driver OBJECT mock/arrays.cpp mock/driver.cpp mock/ranges.cpp)
set_target_properties(mock_driver PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(mock_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# LeakSanitizer now and then crashes on the dynamic thread-local storage of a library that was loaded late.
target_compile_options(mock_driver PRIVATE -O0 -ftls-model=initial-exec)

add_executable(driver_test driver_test.cpp each_call_test.cpp fault_test.cpp features_test.cpp)
target_include_directories(driver_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(driver_test PRIVATE CL_TARGET_OPENCL_VERSION=300 CLQ_MOCK_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(driver_test PRIVATE -O0)
target_link_libraries(driver_test PRIVATE clq::clq GTest::gtest_main)

# mock_driver(<version> <symbol>...) builds <version>/libcuda.so.1 without the symbols.
function(mock_driver version)
  list(JOIN ARGN "; " missing)
  file(CONFIGURE OUTPUT ${version}.map CONTENT "{ global: cu*; mock_control; local: ${missing}; };\n")
  add_library(mock_driver_${version} MODULE $<TARGET_OBJECTS:mock_driver>)
  target_link_options(mock_driver_${version} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${version}.map)
  set_target_properties(mock_driver_${version} PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/${version}>)
  add_dependencies(driver_test mock_driver_${version})
endfunction()

set(after_12_0 cuFuncGetName cuFuncGetParamInfo cuFuncLoad cuGraphAddDependencies_v2 cuModuleEnumerateFunctions
               cuModuleGetFunctionCount)
mock_driver(13.0 *)
mock_driver(12.0 * ${after_12_0})
mock_driver(11.8 * ${after_12_0} cuGraphAddKernelNode_v2 cuGraphExecKernelNodeSetParams_v2)
file(CONFIGURE OUTPUT damaged/libcuda.so.1 CONTENT "Not a library.\n")

set(properties TIMEOUT 300 ENVIRONMENT CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
gtest_discover_tests(driver_test TEST_FILTER -Gpu/* NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES ${properties})
# These take all of the GPU's memory, or make it fault.
gtest_discover_tests(driver_test TEST_FILTER Gpu/* NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     PROPERTIES ${properties} RUN_SERIAL ON)
