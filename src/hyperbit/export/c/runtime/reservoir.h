// The integer echo state network: x(n) = clip(shift(x(n-1), 1) + item(u(n))).
// An item is a level vector read as -1s and +1s, and is made anew from its key at each step.
#ifndef HB_RESERVOIR_H
#define HB_RESERVOIR_H

#include "generate.h"

// A word of level `level` out of 0 to `top`. Each bit of the family's first vector turns over at a
// level of its own, which 16 bits of the third vector give; half of them lie past the top.
static inline uint32_t hb_level_word(uint64_t family, uint32_t top, uint32_t level,
                                     uint32_t index) {
  const uint64_t turns_key = hb_member_key(family, 2);
  uint32_t word = hb_word(hb_member_key(family, 0), index);
  for (uint32_t bit = 0; bit < 32; bit += 2) {
    const uint32_t draws = hb_word(turns_key, 16 * index + bit / 2);
    word ^= (uint32_t)((draws & 0xffff) * 2 * top >> 16 < level) << bit;
    word ^= (uint32_t)((draws >> 16) * 2 * top >> 16 < level) << (bit + 1);
  }
  return word;
}

static inline int8_t hb_clip(int32_t sum, int32_t clip) {
  return (int8_t)(sum < -clip ? -clip : sum > clip ? clip : sum);
}

// Takes one step with `count` inputs, each of which has a family of level vectors and a level.
static inline void hb_reservoir_step(int8_t* neurons, uint32_t dim, int32_t clip, uint32_t top,
                                     const uint64_t* families, const uint8_t* levels,
                                     uint32_t count) {
  int8_t before = neurons[dim - 1];
  for (uint32_t first = 0; first < dim; first += 32) {
    int16_t sums[32];
    for (uint32_t i = 0; i < 32; ++i) sums[i] = 0;
    for (uint32_t input = 0; input < count; ++input) {
      const uint32_t item = hb_level_word(families[input], top, levels[input], first / 32);
      for (uint32_t i = 0; i < 32; ++i) sums[i] = (int16_t)(sums[i] + (item >> i & 1 ? 1 : -1));
    }
    for (uint32_t i = 0; i < 32 && first + i < dim; ++i) {
      const int8_t own = neurons[first + i];
      neurons[first + i] = hb_clip(before + sums[i], clip);
      before = own;
    }
  }
}

#endif
