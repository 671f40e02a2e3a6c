// @banner
// Nothing here uses the heap or the C library, or keeps any state of its own, so every function is
// reentrant. Only those marked "Front step" use floating point; they are in model.hb.front.c.
#ifndef MODEL_HB_H
#define MODEL_HB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// @sizes

// @interface

#ifdef __cplusplus
}
#endif

#endif
