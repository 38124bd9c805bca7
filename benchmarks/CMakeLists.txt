add_library(bench_common STATIC common/shapes.cpp common/suite.cpp common/timing.cpp)
# Not this folder, where the script `compare` would hide the standard header of that name.
target_include_directories(bench_common PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(bench_common PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

find_library(CLQ_OPENCL_LOADER OpenCL DOC "The OpenCL ICD loader")
if(CLQ_OPENCL_LOADER)
  file(READ common/node.h node_source)
  file(READ opencl/kernels.cl kernels_source)
  file(READ opencl/compute.cl compute_source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS common/node.h opencl/compute.cl opencl/kernels.cl)
  file(CONFIGURE OUTPUT kernel_source.hpp @ONLY CONTENT [[
#pragma once
inline constexpr const char* kernel_source = R"cl(@node_source@@kernels_source@)cl";
inline constexpr const char* compute_source = R"cl(@compute_source@)cl";
]])

  add_executable(opencl_bench opencl/builds.cpp opencl/compute.cpp opencl/gemm.cpp opencl/graphs.cpp opencl/images.cpp
                              opencl/loops.cpp opencl/main.cpp opencl/rig.cpp opencl/round_trips.cpp
                              opencl/transfers.cpp opencl/waiting.cpp)
  target_include_directories(opencl_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(opencl_bench PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(opencl_bench PRIVATE bench_common clq_opencl_headers ${CLQ_OPENCL_LOADER} ${CMAKE_DL_LIBS})

  if(CLQ_TESTS AND TARGET clq-cc)
    add_test(NAME benchmarks.give_right_results_on_the_host_device
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare --build ${PROJECT_BINARY_DIR} --run clq --quick)
    set_tests_properties(benchmarks.give_right_results_on_the_host_device PROPERTIES TIMEOUT 300
                         ENVIRONMENT "CLQ_BACKEND=host;CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
  endif()
else()
  message(STATUS "clq: no OpenCL ICD loader (ocl-icd-opencl-dev), so opencl_bench is not built")
endif()

if(CLQ_NVCC)
  add_executable(cuda_floor cuda/layout.cpp cuda/main.cpp cuda/node.cu)
  target_link_libraries(cuda_floor PRIVATE bench_common CUDA::cudart_static)
  add_executable(api_bench api/graphs.cpp api/kernels.cu api/latencies.cpp api/main.cpp cuda/node.cu)
  target_link_libraries(api_bench PRIVATE bench_common clq::clq CUDA::cudart_static)
endif()

add_executable(soak_bench soak.cpp)
target_link_libraries(soak_bench PRIVATE bench_common clq::clq)
if(CLQ_TESTS AND CLQ_COMPILER)
  add_test(NAME benchmarks.soak_counts_right COMMAND soak_bench --quick)
  set_tests_properties(benchmarks.soak_counts_right PROPERTIES TIMEOUT 300
                       ENVIRONMENT CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endif()

add_subdirectory(host)
