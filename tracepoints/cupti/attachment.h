/*
 * When CUPTI is attached to the process. Once it has traced, it slows every launch until it is
 * finalized, so the bridge detaches after the last session and between a duty cycle's windows. Both
 * steps need an idle moment (idle.h). Where none can be had, and if it is of CUDA 12, CUPTI is
 * attached during the injection, and stays.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the injection. `needed`: a session records this process already. */
void attachment_init(bool needed);

/*
 * Tries to attach if a session needs CUPTI now, or its next window will. That opens in
 * `opens_in_ns`, which is 0 while one is open. Writes a notice if tracing has to wait.
 */
void attachment_prepare(uint64_t opens_in_ns);

/* Tries to detach, if that pays before CUPTI is next needed. UINT64_MAX means no session. */
void attachment_release(uint64_t opens_in_ns);

/* How long before a window attachment_prepare() should be called. */
uint64_t attachment_lead_ns(void);
