// Names that lie one after another, each ending with a zero.
#ifndef HB_LABELS_H
#define HB_LABELS_H

#include <stddef.h>

// Returns NULL unless index < count.
static inline const char* hb_label(const char* labels, size_t count, size_t index) {
  if (index >= count) return NULL;
  while (index) index -= !*labels++;
  return labels;
}

#endif
