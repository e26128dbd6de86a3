/* Takes one node through the stand-in, as TFLite Micro's interpreter would. */
#include "opgen_tflite_micro.h"

#ifndef ADD_OPS
#define ADD_OPS opgen_add_ops
#endif

struct Given {
    int type, is_constant;
    void *data;
    size_t bytes;
    TfLiteIntArray dims;
    TfLiteFloatArray scales;
    int zero_point;
};

int micro_rounds_once;

enum Held { NOTHING, STOCK_KERNEL, OTHER_KERNEL };
enum Outcome { RAN, NOT_ADDED, ABSENT, NOT_PREPARED, NOT_INVOKED, NOT_RETURNED };

static REGISTRATION other_kernel()
{
    REGISTRATION other = tflite::stock();
    other.invoke = [](TfLiteContext *, TfLiteNode *node) { return tflite::step(16, node->user_data); };
    return other;
}

/* `given` has the output, then the inputs. `facts` gets the stock steps and the arena's bytes. */
extern "C" __attribute__((visibility("default")))
Outcome run_node(int op, Held held, Options *options, Given *given, int count, int *facts)
{
    tflite::Resolver resolver;
    if (held != NOTHING) {
        resolver.add(op, held == STOCK_KERNEL ? tflite::stock() : other_kernel());
    }
    /* The second call must change nothing. */
    if (ADD_OPS(resolver) != kTfLiteOk || ADD_OPS(resolver) != kTfLiteOk) {
        return NOT_ADDED;
    }
    const REGISTRATION *const registration = resolver.FindOp(op);
    if (registration == nullptr) {
        return ABSENT;
    }
    TfLiteContext context = {};
    TfLiteAffineQuantization scales[4];
    for (int i = 0; i < count; ++i) {
        Given &each = given[i];
        scales[i] = {&each.scales};
        context.tensors[i] = {each.type, each.is_constant ? kTfLiteMmapRo : kTfLiteArenaRw, {each.data}, each.bytes,
            &each.dims, {each.scales.data[0], each.zero_point}, {kTfLiteAffineQuantization, &scales[i]}};
    }
    TfLiteIntArray inputs = {count - 1, {1, 2, 3}}, outputs = {1, {0}};
    TfLiteNode node = {&inputs, &outputs, options, nullptr};
    stock_steps = 0;
    if (registration->prepare(&context, &node) != kTfLiteOk) {
        return NOT_PREPARED;
    }
    if (registration->invoke(&context, &node) != kTfLiteOk) {
        return NOT_INVOKED;
    }
#ifdef BEFORE_MAY_2023
    stock_steps |= stock_steps ? 4 : 0;
#else
    if (registration->reset != nullptr) {
        registration->reset(&context, node.user_data);
    }
#endif
    if (registration->free != nullptr) {
        registration->free(&context, node.user_data);
    }
    facts[0] = stock_steps;
    facts[1] = static_cast<int>(context.arena_used);
    return context.lent == 0 ? RAN : NOT_RETURNED;
}
