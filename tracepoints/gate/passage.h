/* How one call of the driver passes through the call gate. */
#pragma once

#include "tracepoints/gate/gate.h"
#include "tracepoints/gate/target.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Whether this thread is exempt, or inside a gated call already. */
extern _Thread_local __attribute__((tls_model("initial-exec"))) bool passage_inside;

/* Gives a target its function. All else about it must be set. */
void passage_bind(struct target *target, DriverFunction *function);

/* Waits while the gate says so, makes the call, and returns its result. Not for ROLE_LOOKUP. */
int passage_call(const struct target *target, void *words[CALL_WORDS]);

ALWAYS_INLINE bool passage_is_clear(const struct group_gate *group)
{
	return __builtin_expect(group->state == GATE_OPEN, true) &&
	       __builtin_expect(!cutide_gate_2.observer, true);
}

/*
 * The fast path, which is inlined: between two of a framework's launches our code falls out of the
 * caches, so each further function costs more than all its instructions. If this returns true, make
 * the call and then passage_leave(). If not, use passage_call().
 */
ALWAYS_INLINE bool passage_try_enter(struct group_gate *group)
{
	if (__builtin_expect(!group || passage_inside, false) || !passage_is_clear(group))
		return false;
	group->calls++;
	if (!passage_is_clear(group)) {
		group->calls--;
		return false;
	}
	passage_inside = true;
	return true;
}

ALWAYS_INLINE void passage_leave(struct group_gate *group)
{
	passage_inside = false;
	group->calls += GATE_RETURNED - 1;
}
