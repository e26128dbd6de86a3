signature: >-
  resize_nearest(Tensor self, int[2] size, bool align_corners=False, bool half_pixel_centers=False)
  -> (Tensor output)
summary: The nearest pixel of an [N, H, W, C] image.
family: copy
dtypes: [float32, int8, uint8, int16, int32, int64]
reference: opgen.reference.copies:resize_nearest
