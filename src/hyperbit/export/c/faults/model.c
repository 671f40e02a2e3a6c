// @banner
#include "hyperbit/detector.h"
#include "hyperbit/labels.h"
#include "model.hb.h"
// @includes

// @data

static hb_recent recent_of(model_state* state) {
  const hb_recent recent = {&state->level, state->flags,     state->precision,
                            state->roots,  state->residuals, &state->loud};
  return recent;
}

void model_start(model_state* state) {
  for (size_t i = 0; i < sizeof *state; ++i) ((uint8_t*)state)[i] = 0;
  const hb_recent recent = recent_of(state);
  hb_eliminate(&detector, &recent);
}

#if MODEL_FAULTS
// Follows the window of alarms, and names the fault of one.
static void name_fault(model_state* state, const uint16_t* words, model_verdict* verdict) {
  enum { WIDTH = 2 * MODEL_SENSORS, SYMPTOMS = HB_SYMPTOMS_PER_SENSOR * MODEL_SENSORS };
  state->quiet = verdict->alarm ? 0 : state->quiet + 1;
  if (state->quiet == HB_MOST_QUIET) state->alarms = state->quiet = 0;
  if (!verdict->alarm) return;
  const hb_recent recent = recent_of(state);
  hb_code_row(MODEL_SENSORS, &recent, words, state->codes + state->alarms % MODEL_WINDOW * WIDTH);
  if (++state->alarms == 2 * MODEL_WINDOW) state->alarms = MODEL_WINDOW;  // the ring is full
  const uint32_t rows = state->alarms < MODEL_WINDOW ? state->alarms : MODEL_WINDOW;

  int16_t readings[SYMPTOMS], fit[SYMPTOMS];
  uint32_t vector[(MODEL_DIM + 31) / 32];
  const hb_row row = {readings, NULL, NULL, NULL};
  hb_read_symptoms(&namer, state->codes, rows, WIDTH, readings);
  hb_table_encode(&table, &row, vector);
  const size_t fault = hb_classify(&classes, vector, verdict->scores);
  if (hb_explains(&namer, fault, readings, SYMPTOMS, rows, fit)) verdict->fault = (int)fault;
}
#endif

int model_check(model_state* state, const uint16_t* words, model_verdict* verdict) {
  const hb_recent recent = recent_of(state);
  for (size_t i = 0; i < sizeof *verdict; ++i) ((uint8_t*)verdict)[i] = 0;
  verdict->alarm = hb_detect(&detector, &recent, words);
  verdict->level = state->level;
  verdict->fault = verdict->alarm ? MODEL_UNKNOWN_FAULT : MODEL_NO_FAULT;
  if (verdict->alarm) {
    verdict->blamed_count = hb_most_blamed(&detector, &recent, words, verdict->blamed);
  }
#if MODEL_FAULTS
  name_fault(state, words, verdict);
#endif
  return verdict->alarm;
}

const char* model_fault_name(int fault) {
#if MODEL_FAULTS
  if (fault >= 0 && fault < MODEL_FAULTS) return hb_label(labels, MODEL_FAULTS, (size_t)fault);
#endif
  return fault == MODEL_NO_FAULT ? "" : "unknown";
}
