// Turns rows of bits into columns, so that a Gram matrix becomes a matrix of Hamming distances.
#pragma once

#include "kernels/common.h"

namespace hyperbit {
namespace {

// One block of 64 rows: eight 64-by-64 squares of bits, side by side.
using Squares = Word[64][kBlockWords];

// Transposes each square by swapping ever smaller corners.
template <size_t Half = 32, Word Mask = 0xffffffffu, size_t Count>
HB_INLINE void transpose_squares(Word (&squares)[64][Count]) {
  HB_UNROLL for (size_t i = 0; i < 32; ++i) {
    const size_t r = i + (i & ~(Half - 1));  // the i-th row of an upper half
    Word upper[Count], lower[Count];
    for (size_t s = 0; s < Count; ++s) {
      const Word swapped = (squares[r][s] >> Half ^ squares[r + Half][s]) & Mask;
      upper[s] = squares[r][s] ^ swapped << Half;
      lower[s] = squares[r + Half][s] ^ swapped;
    }
    std::memcpy(squares[r], upper, sizeof upper);
    std::memcpy(squares[r + Half], lower, sizeof lower);
  }
  if constexpr (Half > 1) transpose_squares<Half / 2, (Mask ^ Mask << Half / 2)>(squares);
}

// Afterwards squares[i % 64][i / 64] holds bit i of the block, for each of the rows.
void load_transposed(const Word* block, size_t rows, size_t words, Squares& squares) {
  std::memset(squares, 0, sizeof squares);
  for (size_t r = 0; r < rows; ++r) std::memcpy(squares[r], block + r * words, sizeof squares[r]);
  transpose_squares(squares);
}

void transpose(const TransposeJob& job, size_t task, size_t) {
  const size_t rows = least<size_t>(64, job.rows - task * 64);
  for (size_t w = 0; w < job.words; w += kBlockWords) {
    alignas(64) Squares squares;
    load_transposed(job.vectors + task * 64 * job.words + w, rows, job.words, squares);
    for (size_t i = 0; i < 64 * kBlockWords; ++i) {
      job.out[(w * 64 + i) * job.out_words + task] = squares[i % 64][i / 64];
    }
  }
}

}  // namespace
}  // namespace hyperbit
