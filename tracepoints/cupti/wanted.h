/* What the LTTng sessions record, and so what CUPTI is asked for. */
#pragma once

enum {
	WANT_KERNELS = 1 << 0,
	WANT_COPIES = 1 << 1,
	WANT_MEMSETS = 1 << 2,
	WANT_CALLS = 1 << 3,
	WANT_WAITS = 1 << 4,
	WANT_EVENT_RECORDS = 1 << 5,
	WANT_ALLOCATIONS = 1 << 6,
	WANT_OVERHEADS = 1 << 7,
	WANT_UNIFIED = 1 << 8,
	WANT_WORK = WANT_KERNELS | WANT_COPIES | WANT_MEMSETS,
	WANT_ALL = (1 << 9) - 1,
};

/* 0 if no session records any of them. */
unsigned wanted_now(void);
