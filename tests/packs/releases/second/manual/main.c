#include <string.h>

#include "model.h"

int main(void)
{
    int8_t input[MODEL_DW1_INPUT_COUNT];
    int8_t output[MODEL_DW1_OUTPUT_COUNT];
    memset(input, -126, sizeof input);
    return model_dw1(input, output) == MODEL_OK && output[0] == -124 && output[1] == -119 ? 0 : 1;
}
