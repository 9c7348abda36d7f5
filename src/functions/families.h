/* functions/families.h: every table of functions and casts, one line each.
 * func.c includes this list several times, with its own FUNCS and CASTS. */

/* Comparisons and strings. */
FUNCS(compare_funcs)
FUNCS(string_funcs)
FUNCS(unicode_funcs)
FUNCS(format_funcs)
FUNCS(binary_funcs)
FUNCS(like_funcs)
FUNCS(regexp_funcs)
FUNCS(split_funcs)
FUNCS(series_funcs)
FUNCS(session_funcs)
CASTS(text_casts)

/* Numbers. */
FUNCS(math_integer_funcs)
FUNCS(math_float_funcs)
FUNCS(math_numeric_funcs)
FUNCS(math_power_funcs)
FUNCS(math_trig_funcs)
FUNCS(math_bucket_funcs)
FUNCS(math_random_funcs)
CASTS(number_casts)
FUNCS(aggregate_sum_funcs)
FUNCS(aggregate_stats_funcs)
FUNCS(aggregate_bits_funcs)
FUNCS(aggregate_order_funcs)
FUNCS(window_funcs)

/* Dates and times. */
FUNCS(datetime_arithmetic_funcs)
FUNCS(datetime_clock_funcs)
FUNCS(datetime_convert_funcs)
FUNCS(datetime_extract_funcs)
FUNCS(datetime_truncate_funcs)
FUNCS(interval_funcs)
FUNCS(picture_read_number_funcs)
FUNCS(picture_read_time_funcs)
FUNCS(picture_write_number_funcs)
FUNCS(picture_write_time_funcs)
CASTS(datetime_casts)

/* Arrays, records and JSON. */
FUNCS(array_build_funcs)
FUNCS(array_parts_funcs)
FUNCS(array_search_funcs)
FUNCS(record_funcs)
