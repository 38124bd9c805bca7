include(llvm.cmake)

find_file(CLQ_LIBCLC nvptx64--.bc PATHS ${llvm_libdir}/.. /usr /usr/local PATH_SUFFIXES lib/clc share/clc lib64/clc
          NO_DEFAULT_PATH DOC "libclc's generic library for nvptx64, no newer than LLVM")
if(NOT CLQ_LIBCLC)
  message(FATAL_ERROR "clq-cc needs libclc's nvptx64--.bc. Install libclc-${llvm_major}, or set CLQ_LIBCLC to it.")
endif()
if(CLQ_CUDA)
  find_file(CLQ_LIBDEVICE libdevice.10.bc PATHS ${CUDAToolkit_BIN_DIR}/.. ${CUDAToolkit_LIBRARY_ROOT}
            /usr/lib/nvidia-cuda-toolkit PATH_SUFFIXES nvvm/libdevice libdevice NO_DEFAULT_PATH
            DOC "NVIDIA's mathematical library; without it GPUs use libclc's, which is slower")
endif()
execute_process(COMMAND ${llvm_bindir}/clang -print-resource-dir OUTPUT_VARIABLE clang_resources
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Compiles builtins/<source> into <name>_builtins.bc with the given options, and embeds that.
file(GLOB builtin_sources CONFIGURE_DEPENDS builtins/*)
function(clq_builtins name source)
  add_custom_command(
    OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${name}_builtins.bc
    COMMAND ${llvm_bindir}/clang -cc1 -triple nvptx64-nvidia-cuda -target-cpu sm_50 -target-feature +ptx63
            -cl-std=CL2.0 -cl-ext=+all -finclude-default-header -fdeclare-opencl-builtins
            -internal-isystem ${clang_resources}/include -O2 -disable-llvm-passes -disable-lifetime-markers
            -relaxed-aliasing -no-enable-noundef-analysis -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt
            -discard-value-names -Wall -ferror-limit 20 ${ARGN} -emit-llvm-bc -o ${name}_builtins.bc
            ${CMAKE_CURRENT_SOURCE_DIR}/builtins/${source}
    DEPENDS ${builtin_sources}
    COMMENT "Compiling the ${name} built-ins"
    VERBATIM)
  string(TOUPPER ${name}_BUILTINS key)
  set(embedded_${key} ${CMAKE_CURRENT_BINARY_DIR}/${name}_builtins.bc PARENT_SCOPE)
  set(embedded ${embedded} ${key} PARENT_SCOPE)
endfunction()

set(embedded_BASE_HEADER ${clang_resources}/include/opencl-c-base.h)
set(embedded_LIBCLC ${CLQ_LIBCLC})
set(embedded_RESIDENT_HEADER ${CLQ_RESIDENT_HEADER})
set(embedded BASE_HEADER LIBCLC RESIDENT_HEADER)
clq_builtins(fp16 fp16.cl)
clq_builtins(gpu_group groups.cl -fwrapv -DGPU)
clq_builtins(host_group groups.cl -fwrapv)
clq_builtins(gpu_image images.cl -DGPU)
clq_builtins(host_image images.cl)
clq_builtins(host all.cl)
if(CLQ_LIBDEVICE)
  set(embedded_LIBDEVICE ${CLQ_LIBDEVICE})
  list(APPEND embedded LIBDEVICE)
  clq_builtins(gpu all.cl -DGPU -DLIBDEVICE)
else()
  clq_builtins(gpu all.cl -DGPU)
endif()
foreach(name ${embedded})
  set_property(SOURCE embedded.cpp APPEND PROPERTY COMPILE_DEFINITIONS CLQ_${name}="${embedded_${name}}")
  set_property(SOURCE embedded.cpp APPEND PROPERTY OBJECT_DEPENDS ${embedded_${name}})
endforeach()

clq_layer(clq_compiler
  SOURCES builtins.cpp constant_space.cpp embedded.cpp entry.cpp executable.cpp files.cpp frames.cpp frontend.cpp
          gpu.cpp gpu_instructions.cpp gpu_position.cpp host.cpp host_image.cpp host_subnormals.cpp job.cpp
          local_null.cpp options.cpp passes.cpp printf.cpp rounds.cpp signature.cpp tables.cpp target.cpp warps.cpp
          watchdog.cpp
  USES clq_binary clq_host_code clq_llvm)
# The time goes into LLVM's own code, and its headers are slow to optimise. GCC also sees faults in them that are not.
target_compile_options(clq_compiler PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-nonnull>)

add_executable(clq-cc main.cpp)
if(CLQ_STATIC_LLVM)
  target_sources(clq-cc PRIVATE old_glibc.cpp)
  target_sources(clq_compiler INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/polly.cpp)
endif()
target_compile_definitions(clq-cc PRIVATE CLQ_VERSION="${PROJECT_VERSION}")
target_link_libraries(clq-cc PRIVATE clq_compiler)
set_target_properties(clq-cc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON UNITY_BUILD OFF)
