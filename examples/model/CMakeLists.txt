# A model in a Cortex-M4 firmware, with the board's files of ../firmware.
#
#   python make_model.py
#   opgen generate stripes.tflite --target cortex-m4
#   cmake -B build --toolchain ../firmware/cortex-m4.cmake
#   cmake --build build --target run

cmake_minimum_required(VERSION 3.21)
project(stripes LANGUAGES C)

add_subdirectory(generated)

set(board "${CMAKE_CURRENT_SOURCE_DIR}/../firmware")
add_executable(stripes main.c "${board}/start_up.c")
target_link_libraries(stripes PRIVATE opgen::opgen)
target_link_options(stripes PRIVATE
    --specs=nano.specs --specs=rdimon.specs -nostartfiles LINKER:--gc-sections "-T${board}/board.ld")

add_custom_target(run VERBATIM COMMAND
    qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none
    -semihosting -kernel $<TARGET_FILE:stripes>)
