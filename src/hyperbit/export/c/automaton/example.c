static model_monitor monitor;

static void start(void) { model_start(&monitor, 0, NULL); }

static void step(void) {
  const char* event = read_message();
  if (*event && !model_step(&monitor, event)) report("this event is not allowed now");
}
