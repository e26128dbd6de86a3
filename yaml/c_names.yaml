# What generated C declares outside its functions, besides the names that a file asks for with
# own(). No layer can take a name that its library has. A test holds these lists to the C.

# Each follows the prefix. They are grouped by the key of a project file that brings them.
public:
  always: [h, status, status_string, shape, shape_h, executorch, executorch_h, call_h, self_test,
    self_test_bytes, needs_safe_math, pack_code,
    float_code, unsupported, request_scratch, run_cases, case_result, case_totals, case_verdict]
  self_test: [time_layers, timed_layers, layer_time]
  runtimes: [add_ops, added_ops, take_over_ops, needs_its_link_options, sees_cmsis_nn, nodes, nodes_h,
    node, node_arrays, node_axes, node_find_layer, node_hash, node_hash_filter, node_layer,
    node_layers, node_layers_count, node_quantization, node_run_kernel, node_run_layer,
    node_has_small_sums, node_is_finite, node_serve,
    node_set_reduction, node_set_window, served, served_calls, served_nodes]

# By such a key, or by private header. Only a name with an underscore could be a layer's.
private:
  always: [adaptive_edge, count_fitting, count_taps, ends_by, max_size, min_size, round_up,
    share_start, window_begin]
  self_test: [add_to_checksum, fill_positions, fill_taps, fill_values, random_index, random_word]
  runtimes: [add_terms, add_to_fingerprint, cmsis_nn_rounds_once, extra_padding, fill_depthwise2d,
    fill_global_pool1d, fill_global_pool2d, fill_global_pool3d, fill_pool2d,
    is_for_node, is_halved, is_reduced, project_rounding_is_unlike_cmsis_nns, rounds_alike,
    serve_linear, serve_repeated_scales, stock_status_t, stock_takes_sums]
  ieee: [has_unsafe_math, keep_subnormals, needs_nans_and_infinities]
  broadcast: [broadcast_offset, broadcast_shapes, broadcast_step]
  bytes: [copy_bytes, fill_bytes]
  sum: [add_tap]
  average: [byte_quotient, factor_above, factor_below, halfword_quotient, halved_up, reciprocal_of,
    rounded_quotient]
  mean: [is_short_mean, mean_of, mean_scale, short_mean, short_mean_of]
  requantize: [scaled_term, shift_half_up]
  products: [clamp_outputs, half_add_product, half_add_tap, half_load, half_load_bytes,
    half_load_some, half_max, half_requantized, half_saturated, half_scaled, half_scaled_any,
    half_scaled_either_way, half_scaled_signed, half_shifted_left, half_store, half_store_some,
    half_greatest, half_largest, half_least, half_plus, half_splat, half_store_words, lanes_least,
    lanes_total, pair_load, sums_store, word_scaled_down, word_scales_down,
    lane_scaled, lanes_add, lanes_add_two, lanes_less, lanes_load_some, lanes_multiply, lanes_plus,
    lanes_saturated, lanes_splat, lanes_store, lanes_store_some, moved_back, pair_even,
    pair_even_plus, pair_odd, pair_odd_plus, pair_of, spread_add, sums_add, sums_load,
    sums_load_in_order, sums_of, sums_scaled, taps_before, word_add, word_add_first, word_add_pair,
    word_add_pair_in_place, word_add_second, word_add_seconds, word_fraction, word_halved,
    word_high, word_load, word_offset, word_output, word_saturated, word_scaled, word_scaled_any,
    word_scaled_signed, word_scaled_up, word_on_line, word_separate, word_view]

# What every type's header declares, and what every vector's does, by the folder of its template.
# <prefix>_names.h has the preprocessor end each in its type.
for_type: [element_add, element_add_to, element_beats, element_from_float, element_highest,
  element_key, element_lowest, element_max, element_min, element_take, element_to_float,
  float_bits_t, reg_at, reg_beats, reg_from, reg_leading, reg_max, reg_max_late, reg_min, reg_t,
  reg_take, reg_value]
for_lanes:
  all: [NEGATIVE_NANS, element_span, fetch_ahead, in_memory_t, lane_t, lanes_from_bits,
    lanes_to_bits, low_halves, pick_t, pos_add, pos_load, pos_load_i64, pos_load_u8, pos_splat,
    pos_store_i32, pos_store_i64, pos_store_some_i32, pos_store_some_i64, pos_store_some_u8,
    pos_store_u8, pos_t, sum_across, sum_add, sum_divide, sum_from, sum_join, sum_less,
    sum_requantize, sum_scale, sum_spill, sum_store, sum_t, sum_zero, vec_add, vec_claim, vec_div,
    vec_flush, vec_from, vec_from_each, vec_gather, vec_hide, vec_load, vec_load_across,
    vec_load_at, vec_load_even, vec_load_odd, vec_load_some, vec_load_stride2, vec_load_stride3,
    vec_load_stride4, vec_max, vec_max3, vec_min, vec_mul, vec_pick, vec_round, vec_splat,
    vec_store, vec_store_some, vec_t, vec_take, vec_zip_high, vec_zip_low]
  dsp: [add_even_bytes, add_halves, high_product, less_halves, mean_of_halves, saturate_halves,
    scale_high, scale_low, sum_add_even, sum_add_odd, sum_in_order]
  helium: [pos_of, pos_scatter_i32, pos_scatter_i64, vec_keys, vec_leading, vec_scatter]
  neon: [store_low_bytes, widen_bytes]
  rvv: [LANES, invert_negatives, lanes_beat]
  scalar: [is_word_aligned]
  x86: [first_lanes, load_bytes, load_four, load_fours, load_halves, load_one_of_two, load_twos,
    pick_stride2, pick_stride3, pick_stride4, select_lanes, unzip, widen_byte]
