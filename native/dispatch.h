// Which targets this CPU can run.
#pragma once

#include "jobs.h"

#if defined(__x86_64__) || defined(_M_X64)
#define HB_X86
#elif defined(__aarch64__) || defined(_M_ARM64)
#define HB_ARM
#endif

namespace hyperbit {

extern const Kernels kPortable, kAvx2, kAvx512, kNeon;

// The target of this rank, counting from the fastest, or null past the last.
const Kernels* supported_target(size_t rank);

}  // namespace hyperbit
