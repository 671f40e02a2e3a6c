// The margin perceptron. Rows are scored by byte copies of the weights, several rows at a time, so
// that a pass over the weights is four times shorter and is shared. A step moves a weight by one:
// the caller, by keeping weights and passes small enough, keeps them within 16 bits.
#pragma once

#include "kernels/dot.h"

namespace hyperbit {
namespace {

template <class T>
void unpack_bipolar(const Word* vector, size_t dim, size_t length, std::int8_t* __restrict out) {
  for (size_t i = 0; i < length; i += 8 * T::kWords) {
    T::store(out + i, T::spread(reinterpret_cast<const std::uint8_t*>(vector) + i / 8));
  }
  for (size_t i = 0; i < dim; ++i) out[i] = static_cast<std::int8_t>(2 * out[i] - 1);
}

// Moves a class along the unpacked row, and renews the bytes that score it.
template <int Direction>
void move_class(const EpochJob& job, size_t c) {
  const size_t length = job.words * 64;
  std::int16_t* __restrict weights = job.weights + c * length;
  std::int8_t* __restrict bytes = job.bytes + c * length;
  const std::int8_t* __restrict row = job.bipolar;
  const int shift = static_cast<int>(job.shift) & 15;
  std::int32_t total = 0;
  for (size_t i = 0; i < length; ++i) {
    weights[i] = static_cast<std::int16_t>(weights[i] + Direction * row[i]);
    total += bytes[i] = clipped(static_cast<std::int16_t>(weights[i] >> shift), 127);
  }
  job.totals[c] = total;
}

template <class T>
void learn_row(const EpochJob& job, const Word* vector, size_t row, std::int32_t* scores) {
  const auto right = static_cast<size_t>(job.labels[row]);
  size_t rival = right == 0;
  for (size_t c = rival + 1; c < job.classes; ++c) {
    if (c != right && scores[c] > scores[rival]) rival = c;
  }
  const std::int64_t lead = scores[right] - scores[rival];
  if (lead * (std::int64_t{1} << job.shift) > job.margins[row]) return;
  unpack_bipolar<T>(vector, job.dim, job.words * 64, job.bipolar);
  move_class<1>(job, right);
  move_class<-1>(job, rival);
  ++*job.updates;
}

template <class T>
void epoch(const EpochJob& job, size_t, size_t) {
  for (size_t c = 0; c < job.classes; ++c) move_class<0>(job, c);
  for (size_t first = 0; first < job.steps; first += kEpochRows) {
    const size_t rows = least(kEpochRows, job.steps - first);
    for (size_t r = 0; r < rows; ++r) {
      const Word* vector = job.vectors + job.order[first + r] * job.words;
      std::memcpy(job.rows + r * job.words, vector, job.words * sizeof(Word));
    }
    const DotJob scoring{{rows, job.classes, rows, job.classes},
                         reinterpret_cast<const std::uint8_t*>(job.rows),
                         job.bytes,
                         job.words * 64,
                         job.scores};
    dot<T, true>(scoring, 0, 0);
    for (size_t r = 0; r < rows; ++r) {
      for (size_t c = 0; c < job.classes; ++c) {
        job.scores[r * job.classes + c] = 2 * job.scores[r * job.classes + c] - job.totals[c];
      }
    }
    for (size_t r = 0; r < rows; ++r) {
      learn_row<T>(job, job.rows + r * job.words, job.order[first + r],
                   job.scores + r * job.classes);
    }
  }
}

}  // namespace
}  // namespace hyperbit
