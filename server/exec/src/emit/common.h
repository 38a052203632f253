/* Where a thread of a grid leaves one of its results. */
#define hs_result(place) (((place * hs_size(2) + hs_id(2)) * hs_size(1) + hs_id(1)) * hs_size(0) + hs_id(0))
#define hs_has_failed(state) (*(volatile HS_GLOBAL int64_t *)(state) != 0)

/* Records the first failure, and gives an index that is safe to use. */
HS_INLINE int64_t hs_checked(HS_GLOBAL int64_t *state, int check, int64_t index, int64_t i, int64_t j, int64_t k) {
    const int64_t first = state[5 + 2 * check], end = state[6 + 2 * check];
    if (index >= first && index < end) return index;
    if (hs_is_first_failure(state, check + 1)) state[1] = index, state[2] = i, state[3] = j, state[4] = k;
    return first;
}

/* C leaves the conversion of NaN, and of a value out of range, to an integer undefined. */
#define HS_FLOAT_HELPERS(T, S, F) \
    HS_INLINE T hs_min_##S(T a, T b) { const T least = a < b ? a : b; return a != a ? a : least; } \
    HS_INLINE T hs_max_##S(T a, T b) { const T most = a > b ? a : b; return a != a ? a : most; } \
    HS_INLINE T hs_pow_##S(T a, T b) { return F(pow)(a, b); } \
    HS_INLINE T hs_square_##S(T a) { return a * a; } \
    HS_INLINE T hs_cube_##S(T a) { return a * a * a; } \
    HS_INLINE T hs_fourth_##S(T a) { return (a * a) * (a * a); } \
    HS_INLINE bool hs_isnan_##S(T a) { return a != a; } \
    HS_INLINE bool hs_isinf_##S(T a) { return F(fabs)(a) == (T)INFINITY; } \
    HS_INLINE bool hs_isfinite_##S(T a) { return F(fabs)(a) < (T)INFINITY; } \
    HS_INLINE int32_t hs_to_i32_##S(T a) { return (int32_t)(F(fabs)(a) < 2147483648.f ? a : -2147483648.f); } \
    HS_INLINE int64_t hs_to_i64_##S(T a) { \
        return (int64_t)(F(fabs)(a) < 9223372036854775808.f ? a : -9223372036854775808.f); \
    } \
    HS_INLINE T hs_mod_##S(T a, T b) { \
        const T rest = F(fmod)(a, b); \
        return rest == 0 ? F(copysign)((T)0, b) : (rest < 0) != (b < 0) ? rest + b : rest; \
    }
HS_FLOAT_HELPERS(float, f32, HS_SINGLE)
#ifdef HS_HAS_DOUBLE
#define HS_DOUBLE(name) name
HS_FLOAT_HELPERS(double, f64, HS_DOUBLE)
#endif

HS_INLINE int64_t hs_negate(int64_t a) { return (int64_t)(0 - (uint64_t)a); }
HS_INLINE int64_t hs_min_int(int64_t a, int64_t b) { return a < b ? a : b; }
HS_INLINE int64_t hs_max_int(int64_t a, int64_t b) { return a > b ? a : b; }
HS_INLINE int64_t hs_abs_int(int64_t a) { return a < 0 ? hs_negate(a) : a; }
HS_INLINE int64_t hs_copysign_int(int64_t a, int64_t b) { return (a < 0) != (b < 0) ? hs_negate(a) : a; }
HS_INLINE int64_t hs_div_int(int64_t a, int64_t b) { return b == 0 ? 0 : b == -1 ? hs_negate(a) : a / b; }
HS_INLINE int64_t hs_rem_int(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

HS_INLINE int64_t hs_mod_int(int64_t a, int64_t b) {
    const int64_t rest = hs_rem_int(a, b);
    /* With a branch here, no loop over a ring buffer would be vectorized. */
    return rest + (b & -(int64_t)((rest != 0) & ((rest ^ b) < 0)));
}

HS_INLINE int64_t hs_pow_int(int64_t base, int64_t exponent) {
    uint64_t result = exponent >= 0 || base == 1 || base == -1, factor = (uint64_t)base;
    for (uint64_t bits = (uint64_t)hs_abs_int(exponent); bits; bits >>= 1, factor *= factor)
        if (bits & 1) result *= factor;
    return (int64_t)result;
}

HS_INLINE int64_t hs_shift(int64_t a, int64_t by, int width) {
    const uint64_t bits = (uint64_t)a << (64 - width) >> (64 - width);
    return by >= width || by <= -width ? 0 : (int64_t)(by < 0 ? bits >> -by : bits << by);
}
