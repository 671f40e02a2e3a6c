// Many small reservoirs, pooled over one series. Neuron j at step n depends only on neuron j - 1 at
// step n - delay, so each byte of a register follows one such diagonal, and no state is stored.
// Loops run on past the series into scratch space, where votes are zero or nothing is pooled.
#pragma once

#include "kernels/common.h"

namespace hyperbit {
namespace {

// Writes a channel's moving means of 2^octave steps. Before the first step, its reading holds.
HB_INLINE void moving_means(const std::int16_t* readings, size_t stride, size_t steps,
                            size_t history, size_t octave, std::int16_t* __restrict means) {
  const size_t width = size_t{1} << octave;
  for (std::int16_t* mean = means - history; mean < means; ++mean) *mean = readings[0];
  std::int32_t sum = readings[0] * static_cast<std::int32_t>(width);
  for (size_t n = 0; n < steps; ++n) {
    sum += readings[n * stride] - readings[n < width ? 0 : (n - width) * stride];
    means[n] = static_cast<std::int16_t>(sum >> octave);
  }
}

template <int kView>
HB_INLINE void vote(const std::int16_t* now, size_t delay, std::int16_t threshold, size_t steps,
                    std::int8_t* __restrict votes) {
  const std::int16_t *before = now - delay, *earlier = before - delay;
  for (size_t n = 0, end = whole_registers(steps); n < end; ++n) {
    const auto ends = static_cast<std::uint16_t>(now[n] + earlier[n]);
    const auto view = static_cast<std::int16_t>(kView == 0   ? now[n]
                                                : kView == 1 ? now[n] - before[n]
                                                             : before[n] - (ends >> 1));
    votes[n] = view > threshold ? 1 : -1;
  }
}

// Follows the diagonals that start at each of `count` steps, and counts each neuron's states above
// its bias where `pooled` is 1. Each input has two rows of votes: negated, then as they are.
template <class T>
HB_INLINE void pool(const SmallReservoir& reservoir, size_t delay, const std::int8_t* votes,
                    size_t row, const std::int8_t* pooled, size_t count, std::int32_t* counts) {
  using Bits = typename T::Bits;
  constexpr size_t kLanes = 8 * T::kWords;
  const Bits high = T::splat(reservoir.clip), low = T::splat(-reservoir.clip);
  const std::int8_t* items[kSeriesNeurons];
  Bits biases[kSeriesNeurons];
  typename T::Sums sums[2][4];
  HB_UNROLL for (size_t j = 0; j < kSeriesNeurons; ++j) {
    const size_t input = j & (reservoir.inputs - 1u), sign = reservoir.signs >> j & 1;
    items[j] = votes + (2 * input + sign) * row + j * delay;
    biases[j] = T::splat(reservoir.biases[j]);
    sums[j / 4][j % 4] = T::no_sums();
  }
  for (size_t n = 0; n < count;) {
    Bits above[kSeriesNeurons] = {};
    for (const size_t end = least(n + INT8_MAX * kLanes, count); n < end; n += kLanes) {
      Bits states = T::zero();
      HB_UNROLL for (size_t j = 0; j < kSeriesNeurons; ++j) {
        states = T::clip_bytes(T::add_bytes(states, T::load(items[j] + n)), low, high);
        const Bits counted = T::bytes_above(states, biases[j], T::load(pooled + n + j * delay));
        above[j] = T::add_bytes(above[j], counted);
      }
    }
    HB_UNROLL for (size_t j = 0; j < kSeriesNeurons; ++j) {
      sums[j / 4][j % 4] = T::add_products(sums[j / 4][j % 4], above[j], T::splat(1));
    }
  }
  T::totals(sums[0], counts);
  T::totals(sums[1], counts + 4);
}

template <class T>
void series(const SeriesJob& shared, size_t task, size_t worker) {
  const SeriesJob job = shared;  // byte stores could alias the caller's copy
  const auto steps = static_cast<size_t>(job.ends[task] - job.starts[task]);
  const SeriesLayout layout = series_layout(steps, job.channels, job.octaves);
  const size_t row = layout.vote_row;
  std::int16_t* scratch = job.scratch + worker * job.scratch_length;
  std::memset(scratch, 0, 2 * layout.means_start);
  std::int8_t* votes = reinterpret_cast<std::int8_t*>(scratch) + kSeriesNeurons * layout.reach;
  std::int8_t* pooled = votes + 2 * kSeriesInputs * row;
  std::int16_t* means = scratch + layout.means_start + 2 * layout.reach;

  const std::int16_t* readings = job.readings + job.starts[task] * job.channels;
  for (size_t m = 0; m < job.channels * job.octaves; ++m) {
    moving_means(readings + m / job.octaves, job.channels, steps, 2 * layout.reach, m % job.octaves,
                 means + m * layout.mean_row);
  }

  for (size_t r = 0; r < job.reservoir_count; ++r) {
    const SmallReservoir& reservoir = job.reservoirs[r];
    const size_t delay = least<size_t>(reservoir.delay, steps);
    const size_t first = steps * reservoir.from / 16, end = (steps * reservoir.to + 15) / 16;
    const size_t lead = (kSeriesNeurons - 1) * delay, span = end - first;
    std::memset(pooled + first, 1, span);
    for (size_t i = 0; i < reservoir.inputs; ++i) {
      const size_t m = reservoir.channels[i] * job.octaves + reservoir.smoothing;
      const std::int16_t *now = means + m * layout.mean_row, threshold = reservoir.thresholds[i];
      std::int8_t *negated = votes + 2 * i * row, *plain = negated + row;
      if (reservoir.view == 0) vote<0>(now, delay, threshold, end, plain);
      if (reservoir.view == 1) vote<1>(now, delay, threshold, end, plain);
      if (reservoir.view == 2) vote<2>(now, delay, threshold, end, plain);
      for (size_t n = 0; n < end; n += 8 * T::kWords) {
        T::store(negated + n, T::bit_xor(T::load(plain + n), T::splat(1 ^ -1)));
      }
    }
    std::int32_t counts[kSeriesNeurons];
    pool<T>(reservoir, delay, votes + first - lead, row, pooled + first - lead, lead + span,
            counts);
    std::memset(pooled + first, 0, span);

    unsigned bits = 0;
    for (size_t j = 0; j < kSeriesNeurons; ++j) {
      bits |= unsigned{256 * static_cast<size_t>(counts[j]) > reservoir.levels[j] * span} << j;
    }
    job.out[task * job.out_bytes + r] = static_cast<std::uint8_t>(bits);
    for (size_t j = 0; job.shares && j < kSeriesNeurons; ++j) {
      job.shares[(task * job.reservoir_count + r) * kSeriesNeurons + j] =
          static_cast<float>(counts[j]) / static_cast<float>(span);
    }
  }
}

}  // namespace
}  // namespace hyperbit
