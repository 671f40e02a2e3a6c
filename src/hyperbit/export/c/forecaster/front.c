// @banner
// The front step: the only floating point in the model. Leave it out if you make integers yourself.
#include "hyperbit/logarithm.h"
#include "model.hb.h"

#define MOST_VALUE 0x1p29
#define HALF_TRAINING_SPAN 0x1p17
#define MOST_SIZE 1e300

typedef struct {
  uint32_t channels;
  uint32_t stops_at_zero;  // as long as no value is below zero
  const double *centres, *units;
  const uint8_t* logarithmic;
} hb_series_scales;

// @front_data

static double clamp(double value, double most) {
  return value < -most ? -most : value > most ? most : value;
}

// A fused multiply-add would round once where Python rounds twice.
static double unscaled(const hb_series_scales* own, uint32_t channel, double integer) {
  const volatile double offset = own->units[channel] * integer;
  return own->centres[channel] + offset;
}

static int32_t quantize(const hb_series_scales* own, uint32_t channel, double value) {
  if (value != value) return MODEL_GAP;
  if (own->logarithmic[channel]) {
    value = value > 0 ? hb_log(value) : unscaled(own, channel, -HALF_TRAINING_SPAN);
  }
  const double real =
      clamp((value - own->centres[channel]) / own->units[channel] + 0.5, MOST_VALUE);
  return (int32_t)real - (real < (int32_t)real);
}

void model_observe_numbers(model_state* state, const double* row) {
  const hb_series_scales* own = &scales[state->series];
  int32_t integers[MODEL_MOST_CHANNELS];
  for (uint32_t c = 0; c < MODEL_MOST_CHANNELS; ++c) {
    integers[c] = c < own->channels ? quantize(own, c, row[c]) : MODEL_GAP;
  }
  if (row[0] < 0) state->never_negative = 0;
  model_observe(state, integers);
}

double model_restore(const model_state* state, int32_t forecast) {
  const hb_series_scales* own = &scales[state->series];
  double value = unscaled(own, 0, forecast);
  value = clamp(own->logarithmic[0] ? hb_exp(value) : value, MOST_SIZE);
  return value < 0 && own->stops_at_zero && state->never_negative ? 0 : value;
}
