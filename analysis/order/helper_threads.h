/*
 * Helper threads: those on which a framework works for one of the program's threads, such as
 * PyTorch's for the backward pass. These are the signs of one, from the names in a trace.
 */
#pragma once

#include "analysis/order/catalog.h"

enum thread_sign {
	THREAD_UNNAMED, /* it has no name, or the one that it inherited */
	THREAD_OTHER,
	THREAD_HELPER,
	THREAD_MAIN,
};

enum thread_sign thread_sign(const struct process *process, uint32_t thread);

enum range_sign {
	RANGE_SIGN_UNKNOWN,  /* not worked out yet */
	RANGE_SIGN_OWN,	     /* the program's, with nothing more to say */
	RANGE_SIGN_BACKWARD, /* the program's, around a backward pass */
	RANGE_SIGN_LIBRARY,  /* an operator, or one with the prefix of an NVTX domain */
	RANGE_SIGN_AUTOGRAD, /* an operator of the backward pass */
};

enum range_sign range_sign(const char *name, enum range_kind kind);
