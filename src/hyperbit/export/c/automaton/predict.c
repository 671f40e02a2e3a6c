// Reads CSV rows, and prints 1 for each that is allowed, or else 0.
//   event                    moves a monitor on, and prints the states that it may be in too
//   state,event,next_state   asks about that one step
// With nodes, each row starts with its node. A blank line starts every monitor anew.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../src/hyperbit/labels.h"
#include "../src/model.hb.h"
#include "io.h"
#include "normal.h"

// @names

static model_monitor monitors[MODEL_NODES];

static void start_monitors(void) {
  for (size_t node = 0; node < MODEL_NODES; ++node) model_start(&monitors[node], node, NULL);
}

static const char* next_name(const char* name) { return hb_label(name, 2, 1); }

// Returns a new string. A spreadsheet may have saved the name 3 as 3.0.
static char* name_in(const char* cell) {
  char *name = normal_text(cell), *digits = name + (*name == '-');
  char* end =
      *name == '0' ? name + 1 : digits + (*digits == '0' ? 0 : strspn(digits, "0123456789"));
  if (end > digits && (!strcmp(end, ".0") || !strcmp(end, ",0"))) *end = 0;
  return name;
}

// Returns MODEL_NODES for an unknown node, which allows nothing.
static size_t find_node(const char* wanted) {
  size_t node = 0;
  for (const char* name = node_names; node < MODEL_NODES && strcmp(name, wanted); ++node) {
    name = next_name(name);
  }
  return node;
}

static void step(size_t node, const char* event) {
  printf("%d", node < MODEL_NODES && model_step(&monitors[node], event));
  if (node == MODEL_NODES) return;
  const char* const end = state_names + sizeof state_names;
  for (const char* name = state_names; name < end; name = next_name(name)) {
    if (model_may_be_in(&monitors[node], name)) {
      putchar('\t');
      print_text(name);
    }
  }
}

static void answer(char** cells, size_t count) {
  const size_t node = MODEL_HAS_NODES ? find_node(cells[0]) : 0;
  cells += MODEL_HAS_NODES;
  if (count == MODEL_HAS_NODES + 1) {
    step(node, cells[0]);
  } else if (count == MODEL_HAS_NODES + 3) {
    printf("%d", model_allows(node, cells[0], cells[1], cells[2]));
  } else {
    fail(NULL, "it has %lu cells. Give %san event, or state,event,next_state.",
         (unsigned long)count, MODEL_HAS_NODES ? "the node and then " : "");
  }
  print_scores(NULL, 0);
}

int main(int argc, char** argv) {
  open_input(argc, argv);
  char** cells;
  start_monitors();
  for (size_t count; (count = read_any_cells(&cells)) > 0;) {
    if (count == 1 && !*cells[0]) {
      start_monitors();
      continue;
    }
    for (size_t i = 0; i < count; ++i) cells[i] = name_in(cells[i]);
    answer(cells, count);
    for (size_t i = 0; i < count; ++i) free(cells[i]);
  }
  return EXIT_SUCCESS;
}
