// @banner
// The front step: the only floating point in the model. Leave it out if you make words yourself.
#include "hyperbit/readings.h"
#include "model.hb.h"

// @front_data

void model_read(model_held* held, const double* values, uint16_t* words) {
  for (size_t j = 0; j < MODEL_SENSORS; ++j) {
    const int16_t reading = hb_quantize(values[j], scales.lows[j], scales.gains[j]);
    words[j] = MODEL_MISSING;
    if (reading == HB_GAP) continue;
    held->rows[j] = values[j] == held->values[j] ? held->rows[j] + (held->rows[j] < INT32_MAX) : 1;
    held->values[j] = values[j];
    const int frozen = most_held[j] > 0 && held->rows[j] > most_held[j];
    words[j] = (uint16_t)((uint16_t)reading | (frozen ? MODEL_FROZEN : 0));
  }
}
