/* The right sums of convolutions and linear layers. The macros use the names in their arguments. */
#include "arithmetic.h"
#include "opgen_adapter.h"

typedef struct {
    axis y, x;
    int64_t batch, channels, out_channels, groups;
} convolution;

/* An output pixel. `image` is where its image starts in the input. */
typedef struct {
    int64_t index, image;
    extent y, x;
} pixel;

static inline convolution grouped(geometry g, int32_t out_channels, int32_t groups)
{
    return (convolution){g.axes[H], g.axes[W], g.batch, g.channels, out_channels, groups};
}

#define PRODUCT_ARGUMENTS DEPTHWISE_ARGUMENTS
#define CONVOLUTION(p) grouped(SLIDING(p, CHANNELS_LAST, false), (p)->out_channels, (p)->groups)

static inline int64_t pixels(const convolution *c) { return c->batch * c->y.outputs * c->x.outputs; }

/* How many weights an output channel has. */
static inline int64_t depth(const convolution *c)
{
    return c->y.kernel * c->x.kernel * c->channels / c->groups;
}

static inline bool unpadded(const convolution *c)
{
    return c->y.before + c->y.after + c->x.before + c->x.after == 0;
}

static inline pixel pixel_at(const convolution *c, int64_t index)
{
    const int64_t row = index / c->x.outputs;
    return (pixel){index, row / c->y.outputs * c->y.size * c->x.size * c->channels,
                   extent_of(&c->y, row % c->y.outputs), extent_of(&c->x, index % c->x.outputs)};
}

static inline int64_t dot(const int8_t *input, const int8_t *weight, int64_t count, int32_t zero_point)
{
    int64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += (input[i] - zero_point) * weight[i];
    }
    return sum;
}

static inline int64_t window_sum(const convolution *c, const pixel *at, int64_t o, const int8_t *input,
                                 const int8_t *weight, int32_t zero_point)
{
    const int64_t count = c->channels / c->groups;
    int64_t sum = 0;
    input += at->image + o / (c->out_channels / c->groups) * count;
    for (int64_t i = at->y.first; i < at->y.end; i++) {
        for (int64_t j = at->x.first; j < at->x.end; j++) {
            const int64_t y = at->y.origin + i * at->y.dilation, x = at->x.origin + j * at->x.dilation;
            sum += dot(&input[(y * c->x.size + x) * c->channels],
                       &weight[((o * c->y.kernel + i) * c->x.kernel + j) * count], count, zero_point);
        }
    }
    return sum;
}

#define EACH_PIXEL(at, c) \
    for (pixel at = pixel_at(&(c), 0); at.index < pixels(&(c)); at = pixel_at(&(c), at.index + 1))
#define EACH(i, count) for (int64_t i = 0; i < (count); i++)
#define BIAS(o) (int64_t)(bias ? bias[o] : 0)
#define WINDOW_SUM(c, at, o) (BIAS(o) + window_sum(&(c), &(at), o, input, weight, input_zero_point))
#define ROW_SUM(row, o, count) \
    (BIAS(o) + dot(&input[(row) * p->channels], &weight[(o) * p->channels], count, input_zero_point))
