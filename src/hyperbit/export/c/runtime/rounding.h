// Integer arithmetic that rounds down, as Python's does. C's division rounds towards zero.
#ifndef HB_ROUNDING_H
#define HB_ROUNDING_H

#include <stdint.h>

static inline int64_t hb_shift_down(int64_t value, int bits) {
  return value < 0 ? ~(~value >> bits) : value >> bits;
}

static inline int64_t hb_divide_down(int64_t value, uint32_t divisor) {
  const int64_t quotient = (int64_t)((uint64_t)(value < 0 ? ~value : value) / divisor);
  return value < 0 ? ~quotient : quotient;
}

static inline int32_t hb_clamp(int64_t value, int64_t low, int64_t high) {
  return (int32_t)(value < low ? low : value > high ? high : value);
}

static inline uint32_t hb_size(int32_t value) {
  return value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
}

// The square root of square / divisor, if it is below 2^23. The divisor is at most 2^17.
static inline uint32_t hb_root(uint64_t square, uint32_t divisor) {
  uint32_t root = 0;
  for (uint32_t bit = UINT32_C(1) << 22; bit; bit >>= 1) {
    if ((uint64_t)(root | bit) * (root | bit) * divisor <= square) root |= bit;
  }
  return root;
}

#endif
