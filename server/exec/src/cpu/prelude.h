#include <math.h>
#include <stdint.h>
#ifdef _OPENMP
#include <omp.h>
#endif

typedef struct {
    void *data;
    int64_t origin, strides[4];
    int64_t integer;
    double real;
} hs_var;

typedef struct {
    int64_t domain[3];
    const hs_var *vars;
    const int64_t (*limits)[2];
    volatile int64_t fault[5];
} hs_launch;

int hs_threads(int wanted) {
#ifdef _OPENMP
    return wanted > 0 ? wanted : omp_get_max_threads();
#else
    (void)wanted;
    return 1;
#endif
}

/* Records the first failure, and gives an index that is safe to use. */
static inline int64_t hs_checked(hs_launch *launch, int64_t check, int64_t index, int64_t i, int64_t j, int64_t k) {
    if (index >= launch->limits[check][0] && index < launch->limits[check][1]) return index;
#pragma omp critical
    if (!launch->fault[0]) {
        launch->fault[0] = check + 1, launch->fault[1] = index;
        launch->fault[2] = i, launch->fault[3] = j, launch->fault[4] = k;
    }
    return launch->limits[check][0];
}

#define HS_FLOAT_HELPERS(T, S, F)                                            \
    static inline T hs_min_##S(T a, T b) { return a < b || a != a ? a : b; } \
    static inline T hs_max_##S(T a, T b) { return a > b || a != a ? a : b; } \
    static inline T hs_pow_##S(T a, T b) { return b == 2 ? a * a : pow##F(a, b); } \
    static inline T hs_mod_##S(T a, T b) {                                   \
        T rest = fmod##F(a, b);                                              \
        return rest == 0 ? copysign##F(0, b) : (rest < 0) != (b < 0) ? rest + b : rest; \
    }
HS_FLOAT_HELPERS(float, f32, f)
HS_FLOAT_HELPERS(double, f64, )

static inline int64_t hs_min_int(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t hs_max_int(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t hs_abs_int(int64_t a) { return a < 0 ? -a : a; }

static inline int64_t hs_mod_int(int64_t a, int64_t b) {
    int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline int64_t hs_pow_int(int64_t base, int64_t exponent) {
    int64_t result = exponent >= 0 || base == 1 || base == -1;
    for (uint64_t bits = (uint64_t)hs_abs_int(exponent); bits; bits >>= 1, base *= base)
        if (bits & 1) result *= base;
    return result;
}

/* C leaves the conversion of NaN, and of a value out of range, undefined. */
static inline int32_t hs_to_i32(double a) { return fabs(a) < 0x1p31 ? (int32_t)a : INT32_MIN; }
static inline int64_t hs_to_i64(double a) { return fabs(a) < 0x1p63 ? (int64_t)a : INT64_MIN; }
