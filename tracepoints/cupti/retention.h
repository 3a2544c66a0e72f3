/*
 * Retention: keeps the kinds of GPU work on after tracing has ended, until CUPTI is finalized, and
 * discards their records. Under CUPTI 13.0, a graph that was launched with those kinds on, and then
 * with them off, faults on the GPU at its first launch after cuptiFinalize(). So from 13.0
 * Update 1 on, only a program that launches graphs needs this.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether only a detach may turn them off. To disable kernels, a CUPTI before 13.0 Update 1
 * takes a lock of its own and then the context's. A thread that launches a graph or loads a kernel
 * takes them the other way round, and not all such calls pass the gate.
 */
bool retention_is_for_good(void);

/* The kinds to keep on besides `enabled`. Call retention_note_selection() once they are set. */
unsigned retention_kinds(unsigned enabled);
void retention_note_selection(unsigned selected);

/* From now on nothing is kept on. */
void retention_give_up(void);

/* For how long kinds have been kept on between windows, in all, since CUPTI was attached. */
uint64_t retention_spent_ns(void);

/* Whether finalizing CUPTI could make a graph fault. */
bool retention_has_lapsed(void);

/* For when CUPTI is finalized. */
void retention_reset(void);

/*
 * These mark when tracing is turned off and on. `probed`: a probe call follows, which tells the
 * work that was issued afterwards. They, and the rest, need buffers_lock().
 */
void retention_begin(uint64_t time_ns, bool probed);
void retention_end(uint64_t time_ns);

void retention_note_probe(uint32_t correlation, uint64_t start_ns);

/* False if nothing can be discarded. */
bool retention_has_gap(void);

/* Whether that work was traced only because its kind was kept on. 0 is an unknown start. */
bool retention_discards(uint32_t correlation, uint64_t start_ns);
