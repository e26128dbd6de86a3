"""Random models that give the passes something to do."""

import numpy as np

from support.networks import Network, options


class WastefulNetwork(Network):
    def per_channel(self, data, scales, axis, dtype="int8"):
        """Many channels are constant, or saturated, or vary a little, or are not read."""
        data = np.array(data)
        if dtype == "int32":
            return super().per_channel(data * self.some(data.size, 1, 1, 30, 900), scales, 0, dtype)
        for along in {axis, data.ndim - 1}:
            np.moveaxis(data, along, -1)[...] //= self.some(data.shape[along], 1, 1, 100)
            np.moveaxis(data, along, -1)[...] *= self.some(data.shape[along], 0, 1, 1)
        return super().per_channel(data, scales, axis, dtype)

    def some(self, count, *choices):
        return self.rng.choice(choices, count)

    def bordered(self, x):
        """With its zero point, or with another value."""
        pads = np.array([[0, 0], *self.rng.integers(0, 3, (2, 2)), [0, self.pick(0, 0, 0, 1)]])
        output, inputs = self.like(x, x.shape + pads.sum(1)), [x, self.constant(pads)]
        if value := self.pick(None, None, -128, 5):
            inputs.append(self.constant([value], x.encoding, "int8"))
        return self.node("PADV2" if value else "PAD", inputs, [output])

    def mapped(self, x):
        """Each element by itself: often only a clamp, another zero point or a whole ratio."""
        scale, zero_point = x.encoding
        encoding = self.pick(
            x.encoding, (scale, self.pick(-100, 3)), (scale * 3, zero_point), self.encoding()
        )
        kind = self.pick("RELU", "QUANTIZE", "RELU6", "HARD_SWISH", "MAXIMUM", "ADD", "MUL")
        if kind not in ("MAXIMUM", "ADD", "MUL"):
            return self.fresh(kind, [x], encoding=x.encoding if kind == "RELU6" else encoding)
        data = self.rng.integers(-60, 60, self.pick((1,), x.shape[3:]))
        inputs = [x, self.constant(data, x.encoding, "int8")][:: self.pick(1, -1)]
        output = self.value(x.shape, x.encoding if kind == "MAXIMUM" else encoding)
        settings = None if kind == "MAXIMUM" else options(kind.title())
        return self.node(kind, inputs, [output], settings)

    def kinds(self, x, others):
        window = self.pick(1, 2, 3), self.pick(1, 1, 2), self.pick(True, False)
        window = (*window[:2], window[2] or min(x.shape[1:3]) < window[0])
        windows = [
            *[lambda x=x: self.convolution(x, self.pick(7, 12, 12), *window)] * 3,
            *[lambda x=x: self.depthwise(x, *window)] * 2,
            lambda x=x: self.pooling(x, self.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), *window),
        ]
        return [
            *super().kinds(x, others),
            *windows * 2,
            *[lambda: self.pick(*windows)(self.bordered(x))] * 4,
            *[lambda: self.mapped(x)] * 6,
        ]
