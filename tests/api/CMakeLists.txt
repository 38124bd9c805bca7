# The C++ API and the extensions beneath it, on clq's first device.
clq_test(api_test SOURCES command_buffer_test.cpp commands_test.cpp devices_test.cpp graphs_test.cpp resident_test.cpp
                          tasks_test.cpp waits_test.cpp
         USES clq::clq GTest::gmock)
target_compile_definitions(api_test PRIVATE CLQ_EXTENSION_HEADER="${PROJECT_SOURCE_DIR}/clq/include/clq/cl_ext_clq.h")
set(cache CLQ_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
add_test(NAME residents_survive_a_restart_after_every_message COMMAND api_test --gtest_filter=Residents.*)
set_tests_properties(residents_survive_a_restart_after_every_message PROPERTIES TIMEOUT 300
                     ENVIRONMENT "${cache};CLQ_RESTART_RESIDENTS=1")
add_test(NAME extensions_work_on_two_devices COMMAND api_test --gtest_filter=TwoDevices.*)
set_tests_properties(extensions_work_on_two_devices PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION SKIPPED
                     ENVIRONMENT "${cache};CLQ_DEVICE_COPIES=2")

if(NOT CLQ_SANITIZE MATCHES thread)
  add_executable(lifetime_test lifetime_test.cpp)
  target_compile_options(lifetime_test PRIVATE -O0 -fsanitize=address)
  target_link_options(lifetime_test PRIVATE -fsanitize=address)
  target_link_libraries(lifetime_test PRIVATE clq::clq GTest::gtest_main)
  add_test(NAME lifetimes_are_safe_under_address_sanitizer COMMAND lifetime_test)
  set_tests_properties(lifetimes_are_safe_under_address_sanitizer PROPERTIES TIMEOUT 300
                       ENVIRONMENT "${cache};CLQ_BACKEND=host")
endif()

if(CLQ_SANITIZE)
  return() # The rest tests what compilers make of the headers, or needs nvcc.
endif()

# The headers under each compiler and standard, in examples that use most of them.
set(includes -I${PROJECT_SOURCE_DIR}/clq/include -idirafter ${CLQ_OPENCL_INCLUDE_DIR})
set(examples ${PROJECT_SOURCE_DIR}/examples/api)
find_program(CLQ_CLANGXX NAMES clang++-22 clang++-21 clang++-20 clang++-19 clang++)
foreach(compiler ${CMAKE_CXX_COMPILER} ${CLQ_CLANGXX})
  cmake_path(GET compiler FILENAME name)
  foreach(standard 17 20)
    if(compiler)
      add_test(NAME headers.compile_with_${name}_as_${standard}
               COMMAND ${compiler} -std=c++${standard} -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                       -Wno-sign-conversion -Werror ${includes} ${examples}/graph.cpp ${examples}/resident.cpp ${examples}/waiting.cpp)
    endif()
  endforeach()
endforeach()

if(NOT CLQ_NVCC)
  return()
endif()

foreach(kind ptx cubin fatbin)
  set(architecture sm_75)
  if(kind STREQUAL cubin)
    set(architecture sm_90)
  endif()
  add_custom_command(OUTPUT image.${kind} DEPENDS image.cu
    COMMAND ${CMAKE_CUDA_COMPILER} -${kind} -arch=${architecture} ${CMAKE_CURRENT_SOURCE_DIR}/image.cu -o image.${kind})
endforeach()
clq_test(cuda_test SOURCES cuda_test.cu image.ptx image.cubin image.fatbin USES clq::clq)
target_compile_definitions(cuda_test PRIVATE CLQ_TEST_IMAGE="${CMAKE_CURRENT_BINARY_DIR}/image")
add_test(NAME headers.compile_with_nvcc_as_20
         COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror
                 -I${PROJECT_SOURCE_DIR}/clq/include -c ${examples}/resident_cuda.cu -o resident_cuda_20.o)

set(number 0)
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
foreach(message "^$" "include <clq/cuda.hpp>" "another number of arguments" "is for a parameter that points to T"
                "does not convert" "temporary container" "the type of the buffer's" "cannot be called")
  add_test(NAME headers.explain_misuse_${number}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -DMISUSE=${number} ${includes} -isystem ${cuda_include}
                   -x c++ ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cu)
  set_tests_properties(headers.explain_misuse_${number} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
  math(EXPR number "${number} + 1")
endforeach()
