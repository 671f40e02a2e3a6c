// A number as an integer reading. hb_quantize is a front step, and so may use floating point.
#ifndef HB_READINGS_H
#define HB_READINGS_H

#include <stdint.h>

enum { HB_GAP = -1, HB_TOP = 27720 };

typedef struct {
  const double *lows, *gains;
} hb_scales;

static inline int16_t hb_clip_reading(int32_t reading) {
  return (int16_t)(reading < 0 ? 0 : reading > HB_TOP ? HB_TOP : reading);
}

// A value out of range counts as the nearest end, and NaN is a gap.
static inline int16_t hb_quantize(double value, double low, double gain) {
  // A fused multiply-add would round once where Python rounds twice.
  const volatile double scaled = (value - low) * gain;
  const double reading = scaled + (0.5 + 1.0 / 1024);
  return reading >= HB_TOP ? HB_TOP : reading >= 0 ? (int16_t)reading : reading < 0 ? 0 : HB_GAP;
}

#endif
