/* functions/math_trig.c: trigonometric and hyperbolic functions.
 * Those in degrees are scaled by their own values at 30, 45 and 60, which makes those exact. */
#include "functions/numbers.h"

static const double radians_per_degree = M_PI / 180;

/* Keeps the compiler from folding a reference value with other rounding than the library's. */
static double at_run_time(double constant) {
    volatile double value = constant;
    return value;
}

static double sine_to_30(double x) {
    return sin(x * radians_per_degree) / sin(at_run_time(30) * radians_per_degree) / 2;
}

static double cosine_to_60(double x) {
    return 1 -
           (1 - cos(x * radians_per_degree)) / (1 - cos(at_run_time(60) * radians_per_degree)) / 2;
}

static double sine_to_90(double x) { return x <= 30 ? sine_to_30(x) : cosine_to_60(90 - x); }
static double cosine_to_90(double x) { return x <= 60 ? cosine_to_60(x) : sine_to_30(90 - x); }

/* An angle's mirror image from 0 to 90 degrees, and the signs that its own quadrant gives. */
typedef struct Angle {
    double acute;
    int sine_sign, cosine_sign;
} Angle;

static Angle angle_of(double x) {
    x = fmod(x, 360);
    Angle angle = {x, 1, 1};
    if (x < 0) angle = (Angle){-x, -1, 1};
    if (angle.acute > 180) angle = (Angle){360 - angle.acute, -angle.sine_sign, 1};
    if (angle.acute > 90) angle = (Angle){180 - angle.acute, angle.sine_sign, -1};
    return angle;
}

static double sind(double x) {
    Angle angle = angle_of(x);
    return angle.sine_sign * sine_to_90(angle.acute);
}

static double cosd(double x) {
    Angle angle = angle_of(x);
    return angle.cosine_sign * cosine_to_90(angle.acute);
}

static double ratio_in_degrees(double (*top)(double), double (*bottom)(double), double x) {
    Angle angle = angle_of(x);
    double at_45 = top(at_run_time(45)) / bottom(at_run_time(45));
    double ratio =
        angle.sine_sign * angle.cosine_sign * (top(angle.acute) / bottom(angle.acute) / at_45);
    return ratio == 0 ? 0 : ratio; /* Never minus zero. */
}

static double tand(double x) { return ratio_in_degrees(sine_to_90, cosine_to_90, x); }
static double cotd(double x) { return ratio_in_degrees(cosine_to_90, sine_to_90, x); }
static double cot(double x) { return 1 / tan(x); }

static double arcsine_to_half(double x) { return asin(x) / asin(at_run_time(0.5)) * 30; }
static double arccosine_from_half(double x) { return acos(x) / acos(at_run_time(0.5)) * 60; }

static double asind(double x) {
    return copysign(fabs(x) <= 0.5 ? arcsine_to_half(fabs(x)) : 90 - arccosine_from_half(fabs(x)),
                    x);
}

static double acosd(double x) { return x > 0.5 ? arccosine_from_half(x) : 90 - asind(x); }
static double arc_in_degrees(double arc) { return arc / atan(at_run_time(1)) * 45; }
static double atand(double x) { return arc_in_degrees(atan(x)); }

/* Outside a function's domain the library gives NaN. */
static bool apply(double (*function)(double), Call *call, double x, Datum *out) {
    double result = function(x);
    if (isnan(result) && !isnan(x))
        return error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "input is out of range");
    return return_float(result, out);
}

static bool atan2_scalar(Call *call, const Datum *args, Datum *out) {
    return return_float(atan2(args[0].f, args[1].f), out);
}

static bool atan2d_scalar(Call *call, const Datum *args, Datum *out) {
    return return_float(arc_in_degrees(atan2(args[0].f, args[1].f)), out);
}

#define UNARY_FUNCTIONS(X)                                                                         \
    X(sin, "Sine of an angle in radians.", "1", "0.8414709848078965")                              \
    X(cos, "Cosine of an angle in radians.", "0", "1")                                             \
    X(tan, "Tangent of an angle in radians.", "1", "1.5574077246549023")                           \
    X(cot, "Cotangent of an angle in radians.", "0.5", "1.830487721712452")                        \
    X(asin, "Inverse sine, in radians.", "1", "1.5707963267948966")                                \
    X(acos, "Inverse cosine, in radians.", "1", "0")                                               \
    X(atan, "Inverse tangent, in radians.", "1", "0.7853981633974483")                             \
    X(sind, "Sine of an angle in degrees.", "30", "0.5")                                           \
    X(cosd, "Cosine of an angle in degrees.", "60", "0.5")                                         \
    X(tand, "Tangent of an angle in degrees.", "45", "1")                                          \
    X(cotd, "Cotangent of an angle in degrees.", "135", "-1")                                      \
    X(asind, "Inverse sine, in degrees.", "0.5", "30")                                             \
    X(acosd, "Inverse cosine, in degrees.", "-0.5", "120")                                         \
    X(atand, "Inverse tangent, in degrees.", "1", "45")                                            \
    X(sinh, "Hyperbolic sine.", "1", "1.1752011936438014")                                         \
    X(cosh, "Hyperbolic cosine.", "0", "1")                                                        \
    X(tanh, "Hyperbolic tangent.", "1", "0.7615941559557649")                                      \
    X(asinh, "Inverse hyperbolic sine.", "1", "0.881373587019543")                                 \
    X(acosh, "Inverse hyperbolic cosine.", "1", "0")                                               \
    X(atanh, "Inverse hyperbolic tangent.", "0.5", "0.5493061443340548")

#define DEFINE(function, ...)                                                                      \
    static bool function##_scalar(Call *call, const Datum *args, Datum *out) {                     \
        return apply(function, call, args[0].f, out);                                              \
    }
UNARY_FUNCTIONS(DEFINE)

#define ROW(function, doc, x, expect)                                                              \
    {SIG(#function, TYPE_FLOAT8, TYPE_FLOAT8), .scalar = function##_scalar,                        \
     DOC(doc, #function "(" x ")", expect)},

static const Func rows[] = {
    {SIG("atan2", TYPE_FLOAT8, TYPE_FLOAT8, TYPE_FLOAT8), .scalar = atan2_scalar,
     DOC("Inverse tangent of y / x, in radians.", "atan2(1, 0)", "1.5707963267948966")},
    {SIG("atan2d", TYPE_FLOAT8, TYPE_FLOAT8, TYPE_FLOAT8), .scalar = atan2d_scalar,
     DOC("Inverse tangent of y / x, in degrees.", "atan2d(1, 0)", "90")},
    UNARY_FUNCTIONS(ROW)};

FUNC_TABLE(math_trig_funcs, rows);
