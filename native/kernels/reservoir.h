// The integer echo state network's update. The shift is a load that starts one neuron early.
// Sums are 16 bits wide, so the caller keeps clip + channels * |item| below 2^15.
#pragma once

#include "kernels/common.h"

namespace hyperbit {
namespace {

// Updates Width neurons from `first` on; `before` points at the neuron that feeds the first.
template <size_t Width>
HB_INLINE void update_neurons(const ReservoirJob& job, const std::int32_t* codes, size_t first,
                              const std::int8_t* __restrict before, std::int8_t* __restrict after) {
  const auto high = static_cast<std::int16_t>(job.clip), low = static_cast<std::int16_t>(-high);
  std::int16_t sums[Width];
  const std::int8_t* item = job.items + codes[0] * job.dim + first;
  for (size_t i = 0; i < Width; ++i) sums[i] = static_cast<std::int16_t>(before[i] + item[i]);
  for (size_t c = 1; c < job.channels; ++c) {
    item = job.items + codes[c] * job.dim + first;
    for (size_t i = 0; i < Width; ++i) sums[i] = static_cast<std::int16_t>(sums[i] + item[i]);
  }
  for (size_t i = 0; i < Width; ++i) {
    after[first + i] = static_cast<std::int8_t>(least(sums[i] < low ? low : sums[i], high));
  }
}

void reservoir(const ReservoirJob& shared, size_t step, size_t) {
  constexpr size_t kWidth = 64;
  const ReservoirJob job = shared;  // byte stores could alias the caller's copy
  const std::int32_t* codes = job.codes + step * job.channels;
  const std::int8_t* before = job.states + step % job.kept * job.dim;
  std::int8_t* after = job.states + (step + 1) % job.kept * job.dim;

  update_neurons<1>(job, codes, 0, before + job.dim - 1, after);
  if (job.dim > kWidth) {
    for (size_t next = 1; next < job.dim; next += kWidth) {
      const size_t first = least(next, job.dim - kWidth);  // the last stretch overlaps
      update_neurons<kWidth>(job, codes, first, before + first - 1, after);
    }
  } else {
    for (size_t i = 1; i < job.dim; ++i) update_neurons<1>(job, codes, i, before + i - 1, after);
  }
  if (std::int32_t* __restrict positives = job.positives) {
    for (size_t i = 0; i < job.dim; ++i) positives[i] += after[i] > 0;
  }
}

}  // namespace
}  // namespace hyperbit
