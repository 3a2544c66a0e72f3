#include "tracepoints/stacks/native.h"

#include <pthread.h>
#include <stdlib.h>

#include "tracepoints/process/cancellation.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/readable.h"
#include "tracepoints/stacks/binaries.h"
#include "tracepoints/stacks/frames.h"
#include "tracepoints/stacks/hash.h"
#include "tracepoints/stacks/interpreter.h"
#include "tracepoints/stacks/unwinder.h"

#define MAX_FRAMES 128
/* A recursion may give each call a new stack. So after a burst, a thread unwinds only this often.
 */
#define BURST 10000
#define UNWIND_PERIOD_NS NS_PER_MS
/* Further down, other memory may come to lie where a stack without a limit could have grown. */
#define MAX_STACK_BYTES (8 << 20)
#define SMALLEST_PAGE 4096

/* Guards the unwinder, the binaries, and these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct return_slot slots[MAX_FRAMES];
static uint64_t known_unloads;

/* The word may belong to any frame's variables by now. */
static __attribute__((no_sanitize("address"))) uintptr_t read_word(const uintptr_t *place)
{
	return *place;
}

static void find_own_stack(struct native_state *state)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;
	state->low = state->high = 1;
	if (pthread_getattr_np(pthread_self(), &attributes) != 0)
		return;
	if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
		state->high = (uintptr_t)low + size;
		state->low = state->high - (size < MAX_STACK_BYTES ? size : MAX_STACK_BYTES);
	}
	pthread_attr_destroy(&attributes);
}

/* Addresses that can be read. */
struct extent {
	uintptr_t low, high;
};

/* 0 if it cannot be read: a fiber's stack may end lower than an earlier one's in the same place. */
static inline uintptr_t read_slot(const struct return_slot *slot, struct extent *safe)
{
	uintptr_t place = (uintptr_t)slot->place;
	if (place < safe->low || place >= safe->high) {
		if (!is_readable(slot->place))
			return 0;
		safe->low = place - place % SMALLEST_PAGE;
		safe->high = safe->low + SMALLEST_PAGE;
	}
	return read_word(slot->place);
}

/*
 * Stacks that begin alike form a tree: where one differs from an entry, that leads to the key of
 * the next to try. Returns NULL at a key that has no entry.
 */
static const struct memo_entry *recognise(const struct memo *memo, uint64_t *key,
					  struct extent safe)
{
	for (const struct memo_entry *entry; (entry = memo_find(memo, *key));) {
		const struct return_slot *slot = entry->slots, *end = slot + entry->slot_count;
		while (slot < end && read_slot(slot, &safe) == slot->value)
			slot++;
		if (slot == end)
			return entry;
		*key = hash_word(*key + (uintptr_t)slot->place, read_slot(slot, &safe));
	}
	return NULL;
}

static bool may_unwind(struct native_state *state)
{
	uint64_t now_ns = clock_now_ns();
	if (state->booked_ns > now_ns + BURST * UNWIND_PERIOD_NS)
		return false;
	state->booked_ns =
		(state->booked_ns > now_ns ? state->booked_ns : now_ns) + UNWIND_PERIOD_NS;
	return true;
}

/* False if there is no room for the frames. */
static bool add_frames(struct memo_entry *stack, const char **python)
{
	for (uint32_t i = stack->slot_count; i-- > 0;) {
		/* A return address is that of the instruction after the call. */
		uintptr_t address = slots[i].value - 1;
		const struct binary *binary = binaries_find(address);
		if (binary && binary->is_python)
			*python = binary->path;
		if (!binary || binary->left_out)
			continue;
		stack->unloadable |= !binary->is_program;
		stack->stack_id =
			frames_add((struct cutide_stack){ .kind = FRAME_NATIVE,
							  .caller_id = stack->stack_id,
							  .file = binary->path,
							  .offset = address - binary->bias,
							  .build_id = binary->build_id });
		if (!stack->stack_id)
			return false;
	}
	return true;
}

static uint64_t unwind(struct memo *memo, uint64_t key, const void *floor, uint64_t unloads)
{
	pthread_mutex_lock(&lock);
	if (unloads > known_unloads) {
		known_unloads = unloads;
		binaries_forget();
		unwinder_forget();
	}
	struct memo_entry stack = { .slot_count = unwinder_run(floor, slots, MAX_FRAMES) };
	const char *python = NULL;
	struct memo_entry *entry =
		add_frames(&stack, &python) ? memo_add(memo, key, stack.slot_count) : NULL;
	if (entry) {
		entry->stack_id = stack.stack_id;
		entry->unloadable = stack.unloadable;
		/* A return address may be stored in a signed form. */
		for (uint32_t i = 0; i < stack.slot_count; i++)
			entry->slots[i] =
				(struct return_slot){ slots[i].place, read_word(slots[i].place) };
	}
	char *library = python && interpreter_is_sought() ? strdup(python) : NULL;
	pthread_mutex_unlock(&lock);
	if (library)
		interpreter_find(library);
	free(library);
	return stack.stack_id;
}

uint64_t native_capture(struct native_state *state, struct memo *memo, const void *floor)
{
	uint64_t first_key = hash_word(0, (uintptr_t)floor), key = first_key;
	uintptr_t low = (uintptr_t)floor;
	bool on_own_stack = low >= state->low && low < state->high;
	struct extent safe = { low, on_own_stack ? state->high : (low | (SMALLEST_PAGE - 1)) + 1 };
	const struct memo_entry *entry = recognise(memo, &key, safe);
	if (entry && !entry->unloadable)
		return entry->stack_id;
	/* Another library may have taken the place of one. */
	uint64_t unloads = binaries_unloads();
	if (unloads != state->unloads) {
		state->unloads = unloads;
		memo_clear(memo);
		key = first_key;
	} else if (entry) {
		return entry->stack_id;
	}
	if (!may_unwind(state))
		return 0;
	int cancel_state = cancellation_disable();
	if (!state->high)
		find_own_stack(state);
	uint64_t id = unwind(memo, key, floor, unloads);
	cancellation_restore(cancel_state);
	return id;
}
