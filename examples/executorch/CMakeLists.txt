cmake_minimum_required(VERSION 3.19)
project(runner LANGUAGES C CXX)

set(OPGEN_DIR "${CMAKE_BINARY_DIR}/kernels" CACHE PATH "The folder that `opgen generate` wrote")
add_subdirectory("${OPGEN_DIR}" opgen)

add_executable(runner runner.cpp)
target_link_libraries(runner PRIVATE opgen::executorch)
