/*
 * The idle moment: all of the process's GPU work has ended, and the call gate keeps it from issuing
 * more. Only then may CUPTI start or be finalized in a running program. Both wait for the GPU and
 * hold up all CUDA calls meanwhile, which is a deadlock if a kernel waits for one of those calls.
 * But for idle_init(), only the bridge's thread may call.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tracepoints/gate/gate.h"

/* Must come first, during the injection. Returns the gate, or NULL if CUDA is called past it. */
struct gate *idle_init(void);

/* Exempts the calling thread from the gate. */
void idle_claim_thread(void);

/* Whether an idle moment can be had in this process at all. */
bool idle_is_possible(void);

/* Whether the launch of a graph has come through the gate. */
bool idle_has_seen_graphs(void);

/*
 * Tries to begin an idle moment, for at most that long. It may slow the program's launches, but
 * only once all the work that it saw earlier has ended, and ever more rarely if that does not help.
 * So after a failure, try again at each poll.
 */
bool idle_begin(uint64_t limit_ns);

/* Ends the idle moment, or one of the next two holds. */
void idle_release(void);

/*
 * Keeps contexts from being made or destroyed, outside an idle moment: CUPTI 12.9 crashes if a kind
 * is switched meanwhile. False if one is, just now. The injection may call these too.
 */
bool idle_hold_contexts(void);

/*
 * As idle_hold_contexts(), and holds up all calls but copies, fills, waits and queries. CUPTI
 * switches a kind under its own locks, and may need the driver's meanwhile. A call that loads a
 * kernel or launches a graph takes them in the other order, so those under way must return first.
 */
bool idle_hold_for_switch(void);

/* Whether one did not, at the last try. It is then tried ever more rarely. */
bool idle_switch_is_blocked(void);

/* Within that hold, also holds up copies, fills, waits and queries. Nothing may wait meanwhile. */
void idle_hold_waits(bool hold);

/* Holds up each thread that calls idle_wait_in_hook(), which any thread may. */
void idle_hold_hooks(bool hold);
void idle_wait_in_hook(void);

/* How many threads are held up, in a hook or before a call of the driver. */
unsigned idle_waiting_threads(void);

/* These forget the work that earlier tries saw, and that they failed. */
void idle_forget_work(void);
void idle_forget_failures(void);

/* Why the last try failed, as the end of a sentence. */
const char *idle_obstacle(void);
