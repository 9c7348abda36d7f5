/* functions/families.h: every table of functions and casts, one line each.
 * func.c includes this list several times, with its own FUNCS and CASTS. */

/* Comparisons and strings. */
FUNCS(compare_funcs)
CASTS(text_casts)

/* Numbers. */

/* Dates and times. */

/* Arrays, records and JSON. */
