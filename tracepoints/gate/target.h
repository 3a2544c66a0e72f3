/* A function of the driver that is called through the call gate. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One signature serves all gated functions: a callee ignores the arguments that it does not take.
 */
#define CALL_WORDS 12
#define CALL_PARAMETERS                                                                           \
	void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, \
		void *k, void *l
#define CALL_ARGUMENTS ((void *[CALL_WORDS]){ a, b, c, d, e, f, g, h, i, j, k, l })
typedef int DriverFunction(CALL_PARAMETERS);

/* What the gate must know of a function. */
enum role {
	ROLE_LOOKUP,
	ROLE_CONTEXT,
	ROLE_CREATE,  /* stores a context through its first argument */
	ROLE_DESTROY, /* destroys the context that is its first argument */
	ROLE_RELEASE, /* may destroy a primary context */
	ROLE_BEGIN_CAPTURE,
	ROLE_END_CAPTURE,
	ROLE_LAUNCH,
	ROLE_GRAPH_LAUNCH,
	ROLE_HOST_FUNCTION,
	ROLE_CALLBACK,
	ROLE_UNIFIED, /* it shows that the program uses unified memory */
	ROLE_OTHER,
	ROLE_COPY_GRAPH, /* it instantiates or clones a graph */
	ROLE_COPY,
	ROLE_MEMSET,
	ROLE_WAIT,
	ROLE_QUERY,
	ROLE_LAZY_LOAD /* it may load a kernel on its first use; no observer sees it */
};

struct group_gate;

struct target {
	DriverFunction *_Atomic function;
	const char *name; /* up to any underscore; what follows may be of another version */
	enum role role;
	bool per_thread;		      /* to it, stream 0 is the per-thread default stream */
	struct group_gate *_Atomic fast_path; /* if its calls need only be counted, where */
};

static inline int target_call(const struct target *target, void *words[CALL_WORDS])
{
	DriverFunction *function = target->function;
	return function(words[0], words[1], words[2], words[3], words[4], words[5], words[6],
			words[7], words[8], words[9], words[10], words[11]);
}

/* Makes a call, and returns its result. */
typedef int Caller(const struct target *target, void *words[CALL_WORDS]);
