// @banner
#include "hyperbit/automaton.h"
#include "model.hb.h"

// @data

// Returns a state's number within its node, or -1.
static int32_t state_number(uint32_t node, const char* state) {
  const uint64_t* key =
      node < MODEL_NODES ? hb_find_name(&automaton, node, HB_STATES, state) : NULL;
  return key ? (int32_t)(key - hb_states_of(&automaton, node)) : -1;
}

int model_allows(size_t node, const char* state, const char* event, const char* next_state) {
  const uint32_t n = (uint32_t)node;
  return node < MODEL_NODES &&
         hb_allows(&automaton, n, hb_find_name(&automaton, n, HB_STATES, state),
                   hb_find_name(&automaton, n, HB_EVENTS, event),
                   hb_find_name(&automaton, n, HB_STATES, next_state));
}

int model_start(model_monitor* monitor, size_t node, const char* state) {
  monitor->node = node < MODEL_NODES ? (uint32_t)node : MODEL_NODES;
  if (!state) state = MODEL_START;
  for (size_t i = 0; i < sizeof monitor->states; ++i) monitor->states[i] = state ? 0 : 0xff;
  if (!state) return node < MODEL_NODES;
  const int32_t number = state_number(monitor->node, state);
  if (number >= 0) monitor->states[number / 8] = (uint8_t)(1 << number % 8);
  return number >= 0;
}

int model_step(model_monitor* monitor, const char* event) {
  uint8_t scratch[sizeof monitor->states];
  for (size_t i = 0; i < sizeof scratch; ++i) scratch[i] = 0;
  return monitor->node < MODEL_NODES &&
         hb_monitor_step(&automaton, monitor->node, event, monitor->states, scratch);
}

int model_may_be_in(const model_monitor* monitor, const char* state) {
  const int32_t number = state_number(monitor->node, state);
  return number >= 0 && monitor->states[number / 8] >> number % 8 & 1;
}
