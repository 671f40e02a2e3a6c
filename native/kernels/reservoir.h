// The integer echo state network's update. The shift is a load that starts one neuron early.
// Several channels are summed in 16 bits, so the caller keeps clip + channels * |item| below 2^15.
#pragma once

#include "kernels/common.h"

namespace hyperbit {
namespace {

// Updates `count` neurons from `first` on; `before` points at the neuron that feeds the first.
constexpr size_t kNeuronStretch = 1024;
HB_INLINE void update_neurons(const ReservoirJob& job, const std::int32_t* codes, size_t first,
                              size_t count, const std::int8_t* before,
                              std::int8_t* __restrict after) {
  std::int16_t sums[kNeuronStretch];
  for (size_t i = 0; i < count; ++i) sums[i] = before[i];
  for (size_t c = 0; c < job.channels; ++c) {
    const std::int8_t* item = job.items + codes[c] * job.dim + first;
    for (size_t i = 0; i < count; ++i) sums[i] = static_cast<std::int16_t>(sums[i] + item[i]);
  }
  for (size_t i = 0; i < count; ++i) {
    after[first + i] = clipped(sums[i], static_cast<std::int8_t>(job.clip));
  }
}

template <class T>
void reservoir(const ReservoirJob& shared, size_t step, size_t) {
  const ReservoirJob job = shared;  // byte stores could alias the caller's copy
  const std::int32_t* codes = job.codes + step * job.channels;
  const std::int8_t* before = job.states + step % job.kept * job.dim;
  std::int8_t* after = job.states + (step + 1) % job.kept * job.dim;

  update_neurons(job, codes, 0, 1, before + job.dim - 1, after);
  if (job.channels == 1 && job.dim > T::kNeurons) {
    const std::int8_t* item = job.items + codes[0] * job.dim;
    for (size_t next = 1; next < job.dim; next += T::kNeurons) {
      const size_t i = least(next, job.dim - T::kNeurons);  // the last register overlaps
      T::add_clipped(before + i - 1, item + i, static_cast<std::int8_t>(job.clip), after + i);
    }
  } else {
    for (size_t i = 1; i < job.dim; i += kNeuronStretch) {
      update_neurons(job, codes, i, least(kNeuronStretch, job.dim - i), before + i - 1, after);
    }
  }
  if (std::int32_t* __restrict positives = job.positives) {
    for (size_t i = 0; i < job.dim; ++i) positives[i] += after[i] > 0;
  }
}

}  // namespace
}  // namespace hyperbit
