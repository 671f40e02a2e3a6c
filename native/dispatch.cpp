#include "dispatch.h"

#if defined(HB_X86) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace hyperbit {
namespace {

#if defined(HB_X86) && defined(_MSC_VER)
bool cpu_has(int leaf, int output, unsigned bits) {
  int outputs[4];
  __cpuidex(outputs, leaf, 0);
  return (static_cast<unsigned>(outputs[output]) & bits) == bits;
}
bool system_saves(unsigned state) {
  return cpu_has(1, 2, 1u << 27) && (_xgetbv(0) & state) == state;
}
bool has_avx2() { return system_saves(0x06) && cpu_has(7, 1, 1u << 5); }
bool has_avx512() {
  return system_saves(0xe6) && cpu_has(7, 1, 1u << 16 | 1u << 30 | 1u << 31) &&
         cpu_has(7, 2, 1u << 11 | 1u << 14);
}
#elif defined(HB_X86)
bool has_avx2() { return __builtin_cpu_supports("avx2"); }
bool has_avx512() {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512vnni");
}
#endif

}  // namespace

const Kernels* supported_target(size_t rank) {
#ifdef HB_X86
  if (has_avx512() && rank-- == 0) return &kAvx512;
  if (has_avx2() && rank-- == 0) return &kAvx2;
#elif defined(HB_ARM)
  if (rank-- == 0) return &kNeon;
#endif
  return rank == 0 ? &kPortable : nullptr;
}

}  // namespace hyperbit
