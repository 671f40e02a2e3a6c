// Kernel bodies are compiled once for each target, with that target's instruction set. They live
// in an unnamed namespace and use no standard templates: the linker could otherwise pick an
// AVX-512 copy of a shared function for a CPU that lacks it.
#pragma once

#include <cstring>

#include "jobs.h"

#ifdef _MSC_VER
#define HB_INLINE __forceinline
#define HB_UNROLL
#else
#define HB_INLINE inline __attribute__((always_inline))
#define HB_UNROLL _Pragma("GCC unroll 16")
#endif

namespace hyperbit {
namespace {

template <class T>
HB_INLINE T least(T a, T b) {
  return a < b ? a : b;
}

HB_INLINE std::int8_t clipped(std::int16_t sum, std::int8_t clip) {
  const std::int16_t high = clip, low = static_cast<std::int16_t>(-clip);
  return static_cast<std::int8_t>(least(sum < low ? low : sum, high));
}

// Calls block.run<L, R>(l, r) over one task's tile, in register blocks of L by R rows.
template <size_t L, size_t R, class Block>
HB_INLINE void sweep_tile(const Tiling& tiling, size_t task, const Block& block) {
  const size_t left_tiles = (tiling.left_rows + tiling.left_tile - 1) / tiling.left_tile;
  const size_t left_begin = task % left_tiles * tiling.left_tile;
  const size_t right_begin = task / left_tiles * tiling.right_tile;
  const size_t left_end = least(left_begin + tiling.left_tile, tiling.left_rows);
  const size_t right_end = least(right_begin + tiling.right_tile, tiling.right_rows);
  size_t l = left_begin;
  for (; l + L <= left_end; l += L) {
    size_t r = right_begin;
    for (; r + R <= right_end; r += R) block.template run<L, R>(l, r);
    for (; r < right_end; ++r) block.template run<L, 1>(l, r);
  }
  for (; l < left_end; ++l) {
    size_t r = right_begin;
    for (; r + R <= right_end; r += R) block.template run<1, R>(l, r);
    for (; r < right_end; ++r) block.template run<1, 1>(l, r);
  }
}

}  // namespace
}  // namespace hyperbit
