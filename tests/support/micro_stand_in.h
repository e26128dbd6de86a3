/* A stand-in for the little of TFLite Micro that the generated header uses. */
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <map>

enum TfLiteStatus { kTfLiteOk, kTfLiteError };
enum TfLiteType { kTfLiteFloat32, kTfLiteInt32, kTfLiteInt16, kTfLiteInt8, kTfLiteUInt8, kTfLiteNoType };
enum TfLitePadding { kTfLitePaddingValid, kTfLitePaddingSame };
enum TfLiteFusedActivation { kTfLiteActNone, kTfLiteActRelu };
enum { kTfLiteArenaRw, kTfLiteMmapRo, kTfLiteAffineQuantization };

#define TF_LITE_ENSURE_STATUS(call) if ((call) != kTfLiteOk) return kTfLiteError
inline void MicroPrintf(const char *text, ...) { std::fputs(text, stderr); }

struct TfLiteIntArray { int size, data[8]; };
struct TfLiteFloatArray { int size; float data[64]; };
struct TfLiteQuantizationParams { float scale; int32_t zero_point; };
struct TfLiteAffineQuantization { TfLiteFloatArray *scale; };
struct TfLiteQuantization { int type; void *params; };

struct TfLiteTensor {
    int type, allocation_type;
    union { void *data; int8_t *int8; int32_t *i32; } data;
    size_t bytes;
    TfLiteIntArray *dims;
    TfLiteQuantizationParams params;
    TfLiteQuantization quantization;
};
using TfLiteEvalTensor = TfLiteTensor;

struct Options {
    TfLitePadding padding;
    TfLiteFusedActivation activation;
    int filter_height, filter_width, stride_height, stride_width;
    int dilation_height_factor, dilation_width_factor, depth_multiplier;
};
using TfLitePoolParams = Options;
using TfLiteAddParams = Options;
using TfLiteFullyConnectedParams = Options;
using TfLiteConvParams = Options;
using TfLiteDepthwiseConvParams = Options;

struct TfLiteNode { TfLiteIntArray *inputs, *outputs; void *builtin_data, *user_data; };

struct TfLiteContext {
    TfLiteTensor tensors[4];
    alignas(16) char arena[1024];
    size_t arena_used;
    int lent;

    TfLiteTensor *listed(const TfLiteIntArray *list, int i)
    {
        return i < list->size && list->data[i] >= 0 ? &tensors[list->data[i]] : nullptr;
    }
    TfLiteTensor *lend(TfLiteTensor *tensor) { lent += tensor != nullptr; return tensor; }
    TfLiteTensor *AllocateTempInputTensor(const TfLiteNode *node, int i) { return lend(listed(node->inputs, i)); }
    TfLiteTensor *AllocateTempOutputTensor(const TfLiteNode *node, int i) { return lend(listed(node->outputs, i)); }
    void DeallocateTempTfLiteTensor(TfLiteTensor *) { --lent; }
    TfLiteTensor *GetEvalTensor(TfLiteContext *, int i) { return &tensors[i]; }
    void *AllocatePersistentBuffer(TfLiteContext *, size_t bytes) { arena_used += bytes; return arena; }
};

#ifdef BEFORE_MAY_2023
#define REGISTRATION TfLiteRegistration
#else
#define REGISTRATION TFLMRegistration
#endif

struct REGISTRATION {
    void *(*init)(TfLiteContext *, const char *, size_t);
    void (*free)(TfLiteContext *, void *);
    TfLiteStatus (*prepare)(TfLiteContext *, TfLiteNode *);
    TfLiteStatus (*invoke)(TfLiteContext *, TfLiteNode *);
#ifndef BEFORE_MAY_2023
    void (*reset)(TfLiteContext *, void *);
#endif
    int32_t builtin_code;
    const char *custom_name;
};

/* Its bits say which steps of a stock kernel have run, each with the data that `init` gave. */
inline int stock_steps;
extern "C" __attribute__((visibility("default"))) int micro_rounds_once;

namespace tflite {

using MicroContext = TfLiteContext;
inline MicroContext *GetMicroContext(TfLiteContext *context) { return context; }

namespace micro {
inline TfLiteTensor *GetEvalInput(TfLiteContext *c, const TfLiteNode *n, int i) { return c->listed(n->inputs, i); }
inline TfLiteTensor *GetEvalOutput(TfLiteContext *c, const TfLiteNode *n, int i) { return c->listed(n->outputs, i); }
}

inline int ElementCount(const TfLiteIntArray &dims) { return dims.size ? dims.data[0] : 1; }

inline void QuantizeMultiplier(double scale, int32_t *multiplier, int *shift)
{
    *multiplier = static_cast<int32_t>(std::llround(std::ldexp(std::frexp(scale, shift), 31)));
}

inline int32_t MultiplyByQuantizedMultiplier(int32_t x, int32_t multiplier, int shift)
{
    const int64_t high = (int64_t{x} * multiplier + (micro_rounds_once ? 0 : 1 << 30)) >> 31;
    return static_cast<int32_t>((high + (1 << (-shift - 1))) >> -shift);
}

struct RuntimeShape {
    RuntimeShape(int, const int32_t *given) : sizes(given) {}
    const int32_t *sizes;
};

struct PoolParams {
    int filter_height, filter_width, stride_height, stride_width;
    struct { int16_t height, width; } padding_values;
    float float_activation_min, float_activation_max;
};

namespace reference_ops {
/* In place of a result, they write what they were given. */
inline void MaxPool(const PoolParams &p, RuntimeShape from, const float *, RuntimeShape to, float *output)
{
    for (int fact : {p.filter_height, p.filter_width, p.stride_height, p.stride_width, +p.padding_values.height,
             +p.padding_values.width, from.sizes[1], from.sizes[2], to.sizes[1], to.sizes[2]}) {
        *output++ = static_cast<float>(fact);
    }
    output[0] = p.float_activation_min;
    output[1] = p.float_activation_max;
}
inline auto &AveragePool = MaxPool;
}

template <class T> void CalculateActivationRange(TfLiteFusedActivation activation, T *low, T *high)
{
    *low = activation == kTfLiteActRelu ? 0 : std::numeric_limits<T>::lowest();
    *high = std::numeric_limits<T>::max();
}

inline TfLiteStatus CalculateActivationRangeQuantized(
    TfLiteContext *, TfLiteFusedActivation activation, TfLiteTensor *output, int32_t *low, int32_t *high)
{
    *high = output->type == kTfLiteInt8 ? INT8_MAX : output->type == kTfLiteUInt8 ? UINT8_MAX : INT16_MAX;
    *low = activation == kTfLiteActRelu ? output->params.zero_point : output->type == kTfLiteUInt8 ? 0 : -*high - 1;
    return kTfLiteOk;
}

inline TfLiteStatus step(int bit, void *user_data)
{
    stock_steps |= user_data == &stock_steps ? bit : 0;
    return kTfLiteOk;
}

inline REGISTRATION stock()
{
    return {
        [](TfLiteContext *, const char *, size_t) -> void * { return &stock_steps; },
        [](TfLiteContext *, void *user_data) { step(8, user_data); },
        [](TfLiteContext *, TfLiteNode *node) { return step(1, node->user_data); },
        [](TfLiteContext *, TfLiteNode *node) { return step(2, node->user_data); },
#ifndef BEFORE_MAY_2023
        [](TfLiteContext *, void *user_data) { step(4, user_data); },
#endif
        0,
        nullptr,
    };
}

#define EACH_OPERATOR(X) X(MAX_POOL_2D, AddMaxPool2D) X(AVERAGE_POOL_2D, AddAveragePool2D) X(MEAN, AddMean) \
    X(REDUCE_MAX, AddReduceMax) X(DEPTHWISE_CONV_2D, AddDepthwiseConv2D) X(CONV_2D, AddConv2D) \
    X(FULLY_CONNECTED, AddFullyConnected) X(ADD, AddAdd) X(QUANTIZE, AddQuantize) X(DEQUANTIZE, AddDequantize)

#define CODE(name, method) BuiltinOperator_##name,
enum { EACH_OPERATOR(CODE) };

#define STOCK(name, method) inline REGISTRATION Register_##name() { return stock(); }
EACH_OPERATOR(STOCK)

struct Resolver {
    std::map<int, REGISTRATION> held;

    const REGISTRATION *FindOp(int op) const { return held.count(op) ? &held.at(op) : nullptr; }
    TfLiteStatus add(int op, REGISTRATION added) { return held.emplace(op, added).second ? kTfLiteOk : kTfLiteError; }
#define ADD_ANY(name, method) TfLiteStatus method(REGISTRATION added = Register_##name()) { return add(BuiltinOperator_##name, added); }
#define ADD_STOCK(name, method) TfLiteStatus method() { return add(BuiltinOperator_##name, Register_##name()); }
#ifdef BEFORE_AUGUST_2025
    EACH_OPERATOR(ADD_STOCK)
#else
    EACH_OPERATOR(ADD_ANY)
#endif
};

}
