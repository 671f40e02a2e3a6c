// Turns rows of bits into columns, so that a Gram matrix becomes a matrix of Hamming distances.
#pragma once

#include "kernels/common.h"

namespace hyperbit {
namespace {

// Eight 64-by-64 squares side by side, each transposed by swapping ever smaller corners.
void transpose(const TransposeJob& job, size_t task, size_t) {
  const size_t rows = least<size_t>(64, job.rows - task * 64);
  for (size_t w = 0; w < job.words; w += kBlockWords) {
    Word squares[64][kBlockWords] = {};
    for (size_t r = 0; r < rows; ++r) {
      std::memcpy(squares[r], job.vectors + (task * 64 + r) * job.words + w, sizeof squares[r]);
    }
    Word mask = 0xffffffffu;
    for (size_t half = 32; half; half /= 2, mask ^= mask << half) {
      for (size_t r = 0; r < 64; r = (r + half + 1) & ~half) {
        for (size_t s = 0; s < kBlockWords; ++s) {
          const Word swapped = (squares[r][s] >> half ^ squares[r + half][s]) & mask;
          squares[r][s] ^= swapped << half;
          squares[r + half][s] ^= swapped;
        }
      }
    }
    for (size_t s = 0; s < kBlockWords; ++s) {
      for (size_t r = 0; r < 64; ++r) {
        job.out[((w + s) * 64 + r) * job.out_words + task] = squares[r][s];
      }
    }
  }
}

}  // namespace
}  // namespace hyperbit
