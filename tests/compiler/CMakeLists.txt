clq_test(compiler_tests
  SOURCES build_test.cpp conversion_test.cpp execution_test.cpp harness.cpp language_test.cpp math_test.cpp
          ptx_test.cpp
  USES clq_host_code clq_toolchain GTest::gmock)
add_dependencies(compiler_tests clq-cc)
target_compile_definitions(compiler_tests PRIVATE CLQ_CC="$<TARGET_FILE:clq-cc>")

if(CLQ_CUDA)
  find_program(CLQ_PTXAS ptxas PATHS ${CUDAToolkit_BIN_DIR} NO_DEFAULT_PATH)
endif()
if(CLQ_PTXAS)
  target_compile_definitions(compiler_tests PRIVATE PTXAS="${CLQ_PTXAS}")
endif()
