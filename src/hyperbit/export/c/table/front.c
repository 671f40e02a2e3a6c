// @banner
// The front step: the only floating point in the model. Leave it out if you make readings yourself.
#include "hyperbit/readings.h"
#include "model.hb.h"

// @front_data

int32_t model_number_place(size_t column);

int model_set_number(model_row* row, size_t column, double value) {
  const int32_t j = model_number_place(column);
  if (MODEL_NUMBERS && j >= 0)
    row->numbers[j] = hb_quantize(value, scales.lows[j], scales.gains[j]);
  return j >= 0;
}
