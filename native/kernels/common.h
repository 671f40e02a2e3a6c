// Kernel bodies are compiled once for each target, with that target's instruction set. They live
// in an unnamed namespace and use no standard templates: the linker could otherwise pick an
// AVX-512 copy of a shared function for a CPU that lacks it.
#pragma once

#include <cstring>

#include "jobs.h"

#ifdef _MSC_VER
#define HB_INLINE __forceinline
#define HB_NOINLINE __declspec(noinline)
#define HB_UNROLL
#define HB_VECTORIZE
#define HB_PREFETCH(address)
#else
#define HB_INLINE inline __attribute__((always_inline))
#define HB_NOINLINE __attribute__((noinline))
#define HB_UNROLL _Pragma("GCC unroll 16")
#define HB_VECTORIZE _Pragma("GCC unroll 1")  // GCC would unroll a short loop into scalar code
#define HB_PREFETCH(address) __builtin_prefetch(address)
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

// The rows of one task.
struct Tile {
  size_t left_begin, right_begin, left_end, right_end;
};

HB_INLINE Tile tile_of(const Tiling& tiling, size_t task) {
  const size_t left_tiles = (tiling.left_rows + tiling.left_tile - 1) / tiling.left_tile;
  const size_t left = task % left_tiles * tiling.left_tile;
  const size_t right = task / left_tiles * tiling.right_tile;
  return {left, right, least(left + tiling.left_tile, tiling.left_rows),
          least(right + tiling.right_tile, tiling.right_rows)};
}

// Calls block.run<L, R>(l, r) over a tile, in register blocks of L by R rows.
template <size_t L, size_t R, class Block>
HB_INLINE void sweep_tile(const Tile tile, const Block& block) {
  size_t l = tile.left_begin;
  for (; l + L <= tile.left_end; l += L) {
    size_t r = tile.right_begin;
    for (; r + R <= tile.right_end; r += R) block.template run<L, R>(l, r);
    for (; r < tile.right_end; ++r) block.template run<L, 1>(l, r);
  }
  for (; l < tile.left_end; ++l) {
    size_t r = tile.right_begin;
    for (; r + R <= tile.right_end; r += R) block.template run<1, R>(l, r);
    for (; r < tile.right_end; ++r) block.template run<1, 1>(l, r);
  }
}

template <size_t L, size_t R, class Block>
HB_INLINE void sweep_tile(const Tiling& tiling, size_t task, const Block& block) {
  sweep_tile<L, R>(tile_of(tiling, task), block);
}

}  // namespace
}  // namespace hyperbit
