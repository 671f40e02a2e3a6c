// Products of bytes or bits with signed bytes: projections, 8-bit scores and Gram matrices.
// Sums are 32 bits wide; the caller keeps rows short enough for that.
#pragma once

#include "kernels/common.h"

namespace hyperbit {
namespace {

template <class T, bool LeftIsBits>
struct StoreDots {
  const DotJob& job;

  HB_INLINE typename T::Bits left(size_t row, size_t i) const {
    if constexpr (LeftIsBits) return T::spread(job.left + (row * job.length + i) / 8);
    return T::load(job.left + row * job.length + i);
  }

  template <size_t L, size_t R>
  HB_INLINE void run(size_t first_left, size_t first_right) const {
    const size_t length = job.length;
    const std::int8_t* right = job.right + first_right * length;
    typename T::Sums sums[L][R];
    HB_UNROLL for (size_t i = 0; i < L * R; ++i) sums[i / R][i % R] = T::no_sums();
    for (size_t i = 0; i < length; i += 8 * T::kWords) {
      typename T::Bits rights[R];
      HB_UNROLL for (size_t r = 0; r < R; ++r) rights[r] = T::load(right + r * length + i);
      HB_UNROLL for (size_t l = 0; l < L; ++l) {
        const auto bytes = left(first_left + l, i);
        HB_UNROLL for (size_t r = 0; r < R; ++r) {
          sums[l][r] = T::add_products(sums[l][r], bytes, rights[r]);
        }
      }
    }
    HB_UNROLL for (size_t l = 0; l < L; ++l) {
      std::int32_t found[R];
      T::totals(sums[l], found);
      std::memcpy(job.out + (first_left + l) * job.tiling.right_rows + first_right, found,
                  sizeof found);
    }
  }
};

template <class T, bool LeftIsBits>
void dot(const DotJob& job, size_t task, size_t) {
  sweep_tile<T::kLeftRows, T::kRightRows>(job.tiling, task, StoreDots<T, LeftIsBits>{job});
}

}  // namespace
}  // namespace hyperbit
