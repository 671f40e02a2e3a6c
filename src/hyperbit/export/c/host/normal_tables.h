// From the Unicode database of the Python that exported the model. Each table is sorted.
#include <stdint.h>

typedef struct {
  uint32_t letter;
  const char* parts;
} replacement;

// A letter's canonical decomposition.
static const replacement decompositions[] = {
    // @decompositions
};

// Its compatibility decomposition after case folding, where that differs.
static const replacement foldings[] = {
    // @foldings
};

// A mark and its combining class.
static const uint32_t mark_classes[][2] = {
    // @mark_classes
};

// Two letters, and the one that stands for both.
static const uint32_t compositions[][3] = {
    // @compositions
};
