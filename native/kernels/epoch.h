// The margin perceptron. A step moves a weight by one, so the caller, by keeping weights and
// passes small enough, keeps them within 16 bits.
#pragma once

#include "kernels/distance.h"

namespace hyperbit {
namespace {

template <class T>
void unpack_bipolar(const Word* vector, size_t dim, size_t length, std::int16_t* __restrict out) {
  for (size_t w = 0; w < length / 64; ++w) {
    std::uint8_t bits[64];
    for (size_t i = 0; i < 64; i += 8 * T::kWords) {
      T::store(bits + i, T::spread(reinterpret_cast<const std::uint8_t*>(vector + w) + i / 8));
    }
    for (size_t i = 0; i < 64; ++i) out[w * 64 + i] = static_cast<std::int16_t>(2 * bits[i] - 1);
  }
  std::memset(out + dim, 0, (length - dim) * sizeof *out);
}

// Scores C classes in one pass over the row, in stretches whose sums fit 32 bits.
template <size_t C>
HB_INLINE void score_classes(const std::int16_t* row, const std::int16_t* weights, size_t length,
                             std::int64_t* scores) {
  constexpr size_t kStretch = 1 << 15;
  for (size_t c = 0; c < C; ++c) scores[c] = 0;
  for (size_t first = 0; first < length; first += kStretch) {
    const size_t last = least(first + kStretch, length);
    std::int32_t sums[C] = {};
    for (size_t i = first; i < last; ++i) {
      HB_UNROLL for (size_t c = 0; c < C; ++c) sums[c] += row[i] * weights[c * length + i];
    }
    for (size_t c = 0; c < C; ++c) scores[c] += sums[c];
  }
}

template <class T>
void score_row(const EpochJob& job, const Word* vector) {
  const size_t length = job.words * 64;
  size_t c = 0;
  if (job.signs) {
    for (; c < job.classes; ++c) {
      std::int32_t distance[1][1];
      distance_block<T>(vector, job.signs + c * job.words, job.words, distance);
      job.scores[c] = static_cast<std::int64_t>(job.dim) - 2 * distance[0][0];
    }
    return;
  }
  unpack_bipolar<T>(vector, job.dim, length, job.bipolar);
  for (; c + 4 <= job.classes; c += 4) {
    score_classes<4>(job.bipolar, job.weights + c * length, length, job.scores + c);
  }
  for (; c < job.classes; ++c) {
    score_classes<1>(job.bipolar, job.weights + c * length, length, job.scores + c);
  }
}

template <class T, int Direction>
void move_class(const EpochJob& job, size_t c) {
  const size_t length = job.words * 64;
  std::int16_t* __restrict weights = job.weights + c * length;
  const std::int16_t* __restrict row = job.bipolar;
  for (size_t i = 0; i < length; ++i) {
    weights[i] = static_cast<std::int16_t>(weights[i] + Direction * row[i]);
  }
  if (!job.signs) return;
  for (size_t w = 0; w < job.words; ++w) {
    job.signs[c * job.words + w] = T::bits_above(weights + w * 64, 0);
  }
}

template <class T>
void epoch(const EpochJob& job, size_t, size_t) {
  for (size_t step = 0; step < job.steps; ++step) {
    const Word* vector = job.vectors + job.order[step] * job.words;
    const auto right = static_cast<size_t>(job.labels[job.order[step]]);
    score_row<T>(job, vector);
    size_t rival = right == 0;
    for (size_t c = rival + 1; c < job.classes; ++c) {
      if (c != right && job.scores[c] > job.scores[rival]) rival = c;
    }
    if (job.scores[right] - job.scores[rival] > job.margins[right]) continue;
    if (job.signs) unpack_bipolar<T>(vector, job.dim, job.words * 64, job.bipolar);
    move_class<T, 1>(job, right);
    move_class<T, -1>(job, rival);
    ++*job.updates;
  }
}

}  // namespace
}  // namespace hyperbit
