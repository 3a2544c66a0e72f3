#include "tracepoints/cupti/polls.h"

#include "tracepoints/process/clock.h"

#define SLOTS 1024
#define MAX_PAUSE_NS (5 * NS_PER_MS)

/*
 * The kernel that a loop waits for holds back the buffer with the loop's first queries, so those
 * may come after later ones.
 */
static struct loop {
	uint32_t thread;
	uint64_t floor;	      /* the end of the thread's latest other call, or loop */
	uint64_t first, last; /* of the queries that were told "not ready"; 0 if none */
} loops[SLOTS];

static struct loop *loop_of(uint32_t thread)
{
	struct loop *loop = &loops[thread % SLOTS];
	if (loop->thread != thread)
		*loop = (struct loop){ thread };
	return loop;
}

void polls_note_call(const CUpti_ActivityAPI *record)
{
	struct loop *loop = loop_of(record->threadId);
	if (record->end > loop->floor)
		loop->floor = record->end;
	if (loop->last <= loop->floor)
		loop->first = loop->last = 0;
	else if (loop->first < loop->floor)
		loop->first = loop->floor;
}

uint64_t polls_note_query(const CUpti_ActivityAPI *record)
{
	struct loop *loop = loop_of(record->threadId);
	if (record->start < loop->floor)
		return 0;
	bool paused = record->start > loop->last + MAX_PAUSE_NS;
	if (record->returnValue == CUDA_ERROR_NOT_READY) {
		if (paused || record->start < loop->first)
			loop->first = record->start;
		if (record->end > loop->last)
			loop->last = record->end;
		return 0;
	}
	uint64_t first = !loop->first || loop->first > record->start ? 0
			 : paused				     ? record->start
								     : loop->first;
	polls_note_call(record);
	return first;
}
