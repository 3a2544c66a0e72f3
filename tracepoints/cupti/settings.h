/* How CUPTI is set up: its attributes, its clock and our buffers. Only collection.c uses this. */
#pragma once

#include "tracepoints/cupti/library.h"

/* For when CUPTI has just started. `ours`: no other tool has it. */
void settings_attach(bool ours, bool injecting);

/* Before each start of tracing, since another tool may have had CUPTI meanwhile. */
CUptiResult settings_apply(void);

/* Writes a notice if the program needs a setting that could not be made. */
void settings_remark(void);

/* For when CUPTI is finalized. */
void settings_forget(void);
