// A text as the majority of its n-grams, where "abc" is shift(a, 2) ^ shift(b, 1) ^ c.
// The text is read once for each block of the vector, so the counters need 1 kB at any dimension.
#ifndef HB_NGRAMS_H
#define HB_NGRAMS_H

#include "letters.h"

enum { HB_BLOCK_WORDS = 8, HB_MOST_PLANES = 32, HB_LONGEST_GRAM = 16 };

typedef struct {
  uint64_t seed, tie_key;
  uint32_t dim, length;
} hb_ngrams;

// Word `first - 1` of a vector, then words `first` on: a shift takes its bits from the word before.
static inline uint32_t hb_window_word(uint64_t key, uint32_t dim, uint32_t first, uint32_t w) {
  return first + w ? hb_word(key, first + w - 1) : hb_word_before_start(key, dim);
}

// Adds 32 votes to 32 counters, which are kept as bit planes.
static inline void hb_count_votes(uint32_t* planes, uint32_t votes) {
  for (; votes; ++planes) {
    *planes ^= votes;
    votes &= ~*planes;
  }
}

// gram = shift(gram without the letter that leaves, 1) ^ the letter that enters
static inline void hb_roll_gram(const hb_ngrams* ngrams, uint32_t first, const uint64_t* leaving,
                                uint64_t entering, uint32_t* gram) {
  uint32_t old_below = 0, carry = 0;
  for (uint32_t w = 0; w <= HB_BLOCK_WORDS; ++w) {
    const uint32_t old = leaving ? hb_window_word(*leaving, ngrams->dim, first, w) : 0;
    const uint32_t shifted = gram[w] << 1 | carry;
    carry = gram[w] >> 31;
    gram[w] = shifted ^ (old << ngrams->length | old_below >> (32 - ngrams->length)) ^
              hb_window_word(entering, ngrams->dim, first, w);
    old_below = old;
  }
}

// Writes `count` words, at most a block, of the text's vector from word `first` on.
static inline void hb_ngram_block(const hb_ngrams* ngrams, hb_text text, uint32_t first,
                                  uint32_t count, uint32_t* out) {
  // The text gets a space at each end, and more if it is still shorter than a gram.
  const uint32_t n = ngrams->length, spaced = hb_strip(&text) + 2;
  const uint32_t letters = spaced > n ? spaced : n, grams = letters - n + 1;

  // Counters start where a majority just reaches the top plane.
  const uint32_t majority = grams / 2 + 1;
  uint32_t top = 0, planes[HB_BLOCK_WORDS][HB_MOST_PLANES], gram[HB_BLOCK_WORDS + 1];
  while (UINT32_C(1) << top < majority) ++top;
  const uint32_t start = (UINT32_C(1) << top) - majority;
  for (uint32_t w = 0; w < count; ++w) {
    for (uint32_t p = 0; p <= top; ++p) planes[w][p] = 0 - (start >> p & 1);
    if (grams % 2 == 0) hb_count_votes(planes[w], hb_word(ngrams->tie_key, first + w));
  }

  const uint64_t hash = hb_hash_start(ngrams->seed);
  uint64_t keys[HB_LONGEST_GRAM];
  for (uint32_t w = 0; w <= HB_BLOCK_WORDS; ++w) gram[w] = 0;
  for (uint32_t i = 0; i < letters; ++i) {
    const uint32_t letter = i > 0 && text.at < text.end ? hb_fold(hb_next_letter(&text)) : ' ';
    const uint64_t key = hb_mix64(hb_hash_letter(hash, letter));
    hb_roll_gram(ngrams, first, i >= n ? &keys[(i - n) % HB_LONGEST_GRAM] : NULL, key, gram);
    keys[i % HB_LONGEST_GRAM] = key;
    for (uint32_t w = 0; i + 1 >= n && w < count; ++w) hb_count_votes(planes[w], gram[w + 1]);
  }
  for (uint32_t w = 0; w < count; ++w) out[w] = planes[w][top];
}

static inline void hb_ngram_encode(const hb_ngrams* ngrams, hb_text text, uint32_t* vector) {
  const uint32_t words = (ngrams->dim + 31) / 32;
  for (uint32_t first = 0; first < words; first += HB_BLOCK_WORDS) {
    const uint32_t count = words - first < HB_BLOCK_WORDS ? words - first : HB_BLOCK_WORDS;
    hb_ngram_block(ngrams, text, first, count, vector + first);
  }
  vector[words - 1] &= UINT32_MAX >> (32 * words - ngrams->dim);
}

#endif
