// The extension module. Its functions fill arrays that Python allocates: see core/kernels.py.
#include <vector>

#include "bindings/runner.h"

namespace hyperbit {
namespace {

std::vector<void (*)(nb::module_&)>& all_bindings() {
  static std::vector<void (*)(nb::module_&)> all;
  return all;
}

}  // namespace

Bindings::Bindings(void (*add)(nb::module_&)) { all_bindings().push_back(add); }

}  // namespace hyperbit

NB_MODULE(_native, module) {
  using namespace hyperbit;
  use_target(*supported_target(0));
  module.def("targets", [] {
    nb::list names;
    for (size_t rank = 0; supported_target(rank); ++rank)
      names.append(supported_target(rank)->name);
    return names;
  });
  module.def("target", [] { return kernels().name; });
  module.def("use_target", [](size_t rank) {
    require(supported_target(rank), "this CPU has no such target");
    use_target(*supported_target(rank));
  });
  module.def("threads", thread_count);
  module.def("use_threads", use_threads);
  for (const auto add : all_bindings()) add(module);
}
