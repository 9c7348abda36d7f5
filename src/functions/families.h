/* functions/families.h: every table of functions and casts, one line each.
 * func.c includes this list several times, with its own FUNCS and CASTS. */

/* Comparisons and strings. */
FUNCS(compare_funcs)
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

/* Dates and times. */

/* Arrays, records and JSON. */
