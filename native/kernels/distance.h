// Hamming distances: XOR, popcount and add for each register of a pair. Holding L by R pairs in
// registers shares the loads, which leaves the vector ports as the limit.
#pragma once

#include "kernels/common.h"

namespace hyperbit {
namespace {

template <class T, size_t L, size_t R>
HB_INLINE void distance_block(const Word* left, const Word* right, size_t words,
                              std::int32_t (&out)[L][R]) {
  typename T::Sums sums[L][R];
  HB_UNROLL for (size_t i = 0; i < L * R; ++i) sums[i / R][i % R] = T::no_sums();
  for (size_t w = 0; w < words; w += T::kWords) {
    typename T::Bits rights[R];
    HB_UNROLL for (size_t r = 0; r < R; ++r) rights[r] = T::load(right + r * words + w);
    HB_UNROLL for (size_t l = 0; l < L; ++l) {
      const auto bits = T::load(left + l * words + w);
      HB_UNROLL for (size_t r = 0; r < R; ++r) {
        sums[l][r] = T::add_ones(sums[l][r], T::bit_xor(bits, rights[r]));
      }
    }
  }
  HB_UNROLL for (size_t l = 0; l < L; ++l) T::totals(sums[l], out[l]);
}

template <class T>
struct StoreDistances {
  const DistanceJob& job;

  template <size_t L, size_t R>
  HB_INLINE void run(size_t l, size_t r) const {
    std::int32_t found[L][R];
    distance_block<T>(job.left + l * job.words, job.right + r * job.words, job.words, found);
    for (size_t i = 0; i < L; ++i) {
      std::memcpy(job.out + (l + i) * job.tiling.right_rows + r, found[i], sizeof found[i]);
    }
  }
};

// Replaces the greatest entry of a max-heap.
void replace_worst(std::uint64_t* heap, size_t size, std::uint64_t entry) {
  size_t hole = 0;
  for (size_t child = 1; child < size; child = 2 * hole + 1) {
    if (child + 1 < size && heap[child + 1] > heap[child]) ++child;
    if (heap[child] <= entry) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = entry;
}

template <class T>
struct KeepNearest {
  const NearestJob& job;
  std::uint64_t* heaps;

  template <size_t L, size_t R>
  HB_INLINE void run(size_t l, size_t r) const {
    std::int32_t found[L][R];
    distance_block<T>(job.queries + l * job.words, job.items + r * job.words, job.words, found);
    HB_UNROLL for (size_t i = 0; i < L; ++i) {
      std::uint64_t* heap = heaps + (l + i) * job.k;
      HB_UNROLL for (size_t j = 0; j < R; ++j) {
        const std::uint64_t entry = static_cast<std::uint64_t>(found[i][j]) << 32 | (r + j);
        if (entry < heap[0]) replace_worst(heap, job.k, entry);
      }
    }
  }
};

template <class T>
void distances(const DistanceJob& job, size_t task, size_t) {
  sweep_tile<T::kLeftRows, T::kRightRows>(job.tiling, task, StoreDistances<T>{job});
}

template <class T>
void nearest(const NearestJob& job, size_t task, size_t worker) {
  const KeepNearest<T> block{job, job.heaps + worker * job.tiling.left_rows * job.k};
  sweep_tile<T::kLeftRows, T::kRightRows>(job.tiling, task, block);
}

}  // namespace
}  // namespace hyperbit
