// Distances from many rows to a strip of others, for targets whose popcount takes several
// instructions. The strip is transposed, so that a register holds one bit of all its rows, and
// carry-save adders count for them all at once.
//
// Winograd's trick halves the counting. For two neighbouring bits (q, r) of a left row and (x, y)
// of a right row, the differences a = q ^ x and b = r ^ y add up to
//
//   2 * term + (x ^ y) - (q ^ r),  where term = a & b if q == r, and else a | b.
//
// The last two parts give one number for each row. The term has only four forms, which are made
// once for all the left rows. That leaves five instructions for two bits of a register of rows.
#pragma once

#include "kernels/bundle.h"
#include "kernels/transpose.h"

namespace hyperbit {
namespace {

template <class T>
class Strip {
 public:
  static constexpr size_t kRows = 64 * T::kWords;

  static constexpr size_t kFewestLeftRows = 24;  // fewer do not pay for transposing

  static bool suits(size_t left_rows, size_t right_rows, size_t words) {
    const bool counts_fit = left_rows <= kStripLeftTile && 32 * words >> kPlanes == 0;
    return counts_fit && 2 * right_rows >= kRows;
  }

  // Takes up to kRows right rows.
  Strip(const Word* left, size_t left_rows, const Word* right, size_t right_rows, size_t words)
      : left_(left), words_(words) {
    while (32 * words >> planes_) ++planes_;
    for (size_t r = 0; r < right_rows; ++r) unequal_[r] = unequal_pairs(right + r * words);
    std::memset(counts_, 0, (left_rows + kShared - 1) / kShared * sizeof *counts_);
    for (size_t w = 0; w < words; w += kStepWords) {
      make_forms(right + w, right_rows);
      for (size_t l = 0; l < left_rows; ++l) {
        add_step(left + l * words + w, counts_[l / kShared] + l % kShared * kPlanes);
      }
    }
    for (size_t l = 0; l < left_rows; l += kShared) transpose_squares(counts_[l / kShared]);
  }

  void distances(size_t l, std::int32_t* __restrict out) const {
    const auto* counts = reinterpret_cast<const Word*>(counts_ + l / kShared);
    const std::int32_t own = unequal_pairs(left_ + l * words_);
    for (size_t r = 0; r < kRows; ++r) {
      const auto terms = static_cast<std::int32_t>(counts[r] >> l % kShared * kPlanes & 0xffff);
      out[r] = 2 * terms + unequal_[r] - own;
    }
  }

 private:
  using Plane = Word[T::kWords];
  static constexpr size_t kPlanes = 16, kShared = 64 / kPlanes;
  static constexpr size_t kStepPlanes = 7, kStepTerms = 1 << kStepPlanes;
  static constexpr size_t kStepWords = kStepTerms / 32;

  std::int32_t unequal_pairs(const Word* row) const {
    constexpr Word kFirsts = 0x5555555555555555u;
    typename T::Sums sums[1] = {T::no_sums()};
    for (size_t w = 0; w < words_; w += 2 * T::kWords) {
      Plane unequal;
      HB_VECTORIZE for (size_t i = 0; i < T::kWords; ++i) {
        const Word one = row[w + i], other = row[w + i + T::kWords];
        unequal[i] = ((one ^ one >> 1) & kFirsts) | ((other ^ other << 1) & ~kFirsts);
      }
      sums[0] = T::add_ones(sums[0], T::load(unequal));
    }
    std::int32_t total;
    T::totals(sums, &total);
    return total;
  }

  HB_NOINLINE void make_forms(const Word* right, size_t rows) {
    alignas(64) Plane bits[kStepWords][64];
    if (rows < kRows) std::memset(bits, 0, sizeof bits);
    for (size_t r = 0; r < rows; ++r) {
      for (size_t w = 0; w < kStepWords; ++w) {
        reinterpret_cast<Word*>(bits + w)[r] = right[r * words_ + w];
      }
    }
    for (auto& squares : bits) transpose_squares(squares);
    for (size_t pair = 0; pair < kStepTerms; ++pair) {
      const Plane* xy = bits[pair / 32] + pair % 32 * 2;
      HB_VECTORIZE for (size_t s = 0; s < T::kWords; ++s) {
        const Word x = xy[0][s], y = xy[1][s];
        forms_[pair][0][s] = x & y;
        forms_[pair][1][s] = ~x | y;
        forms_[pair][2][s] = x | ~y;
        forms_[pair][3][s] = ~x & ~y;
      }
    }
  }

  // Each pair's form, for one left row. Left to itself, a compiler would pick the offsets out of
  // their registers, which costs more than loading them.
  struct Terms {
    const Plane (*forms)[4];
    const volatile std::uint8_t* offsets;  // [the pair's place in its byte][its byte]

    HB_INLINE typename T::Bits operator()(size_t pair) const {
      const size_t offset = offsets[pair % 4 * 8 * kStepWords + pair / 4];
      return T::load(reinterpret_cast<const char*>(forms[pair]) + offset);
    }
  };

  HB_NOINLINE void add_step(const Word* left, Plane* count) const {
    Word offsets[4][kStepWords];
    HB_UNROLL for (size_t place = 0; place < 4; ++place) {
      HB_VECTORIZE for (size_t w = 0; w < kStepWords; ++w) {
        offsets[place][w] = (left[w] >> 2 * place & 0x0303030303030303u) * sizeof(Plane);
      }
    }
    const Terms terms{forms_, reinterpret_cast<const std::uint8_t*>(offsets)};
    typename T::Bits low[kStepPlanes];
    HB_UNROLL for (size_t p = 0; p < kStepPlanes; ++p) low[p] = T::load(count[p]);
    auto carry = add_terms<T, kStepPlanes, false>(low, terms, 0, kStepTerms);
    HB_UNROLL for (size_t p = 0; p < kStepPlanes; ++p) T::store(count[p], low[p]);
    for (size_t p = kStepPlanes, planes = planes_; p < planes; ++p) {
      auto plane = T::load(count[p]);
      carry = add_carry<T>(plane, carry);
      T::store(count[p], plane);
    }
  }

  const Word* left_;
  size_t words_, planes_ = 1;
  std::int32_t unequal_[kRows] = {};
  alignas(64) Plane forms_[kStepTerms][4];
  // Four left rows share a square, so that transposing it leaves their counts in 16 bits each.
  alignas(64) Plane counts_[kStripLeftTile / kShared][64];
};

}  // namespace
}  // namespace hyperbit
