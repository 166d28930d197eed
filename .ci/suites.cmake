# Adds two of llama.cpp's own test programs to its build, without the rest of its tests and tools.
set(tests "${CMAKE_SOURCE_DIR}/tests")
set(common "${CMAKE_SOURCE_DIR}/common")
add_executable(test-backend-ops "${tests}/test-backend-ops.cpp")
target_link_libraries(test-backend-ops ggml pthread)

# It calls a few functions of two files in llama.cpp's common library, whose other needs may stay
# unmet. By itself it loads no plug-in, and may lose the end of its log.
add_library(common-part SHARED "${common}/common.cpp" "${common}/log.cpp")
target_include_directories(common-part PUBLIC "${common}" "${CMAKE_SOURCE_DIR}/vendor")
target_link_libraries(common-part llama pthread)
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/load.cpp" CONTENT [[
#include <cstdlib>
#include <ggml-backend.h>
#include <log.h>
static int loaded = (ggml_backend_load_all(), atexit([] { common_log_flush(common_log_main()); }));
]])
add_executable(test-llama-archs "${tests}/test-llama-archs.cpp" "${CMAKE_BINARY_DIR}/load.cpp")
target_link_options(test-llama-archs PRIVATE -Wl,--allow-shlib-undefined)
target_link_libraries(test-llama-archs common-part)

set_target_properties(test-backend-ops test-llama-archs common-part
    PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin"
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin" CXX_STANDARD 17)

# Only arithmetic on large tensors is worth the time that optimizing takes.
target_compile_options(test-backend-ops PRIVATE -O1)
cmake_language(DEFER CALL target_compile_options ggml-cpu PRIVATE -O1)
cmake_language(DEFER CALL target_precompile_headers llama PRIVATE "${CMAKE_SOURCE_DIR}/src/models/models.h")
