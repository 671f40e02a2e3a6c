// AVX-512 in portable C++, from SIMDe, so that its target is tested on a CPU that lacks it.
#pragma once

#define SIMDE_NO_NATIVE
#define SIMDE_NO_INLINE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// SIMDe 0.7 has only the opposite comparison.
#ifndef _mm512_cmpgt_epi16_mask
#define _mm512_cmpgt_epi16_mask(a, b) (~simde_mm512_cmpge_epi16_mask(b, a))
#endif
