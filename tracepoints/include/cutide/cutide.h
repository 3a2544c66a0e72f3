/*
 * Annotations for cutide: name the phases of a program, and declare what no tracer can see.
 *
 * Needs no CUDA. Any thread may call any function, none can fail, and all return at once when no
 * LTTng session records them. Strings are copied before the call returns and may be NULL.
 */
#ifndef CUTIDE_CUTIDE_H
#define CUTIDE_CUTIDE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUTIDE_API __attribute__((visibility("default")))

/* Nonzero while a session records ranges or marks. Ask before building a costly name. */
CUTIDE_API int cutide_is_recording(void);

/* Opens a range on this thread. It owns the GPU work that the thread launches until it ends. */
CUTIDE_API void cutide_range_push(const char *name);

/* Opens a range in which the CPU does useful work. */
CUTIDE_API void cutide_cpu_work_push(const char *name);

/* Opens a range in which the thread waits outside CUDA, as for a flag that a kernel raises. */
CUTIDE_API void cutide_wait_push(const char *name);

/* Ends the range that this thread pushed last, of any kind. */
CUTIDE_API void cutide_range_pop(void);

/* Opens a range that need not nest and that any thread may end. */
CUTIDE_API uint64_t cutide_range_start(const char *name);
CUTIDE_API void cutide_range_end(uint64_t range);

/* Notes an instant. */
CUTIDE_API void cutide_mark(const char *name);

/* Notes that the thread raises a flag, in answer to the wait of the same name. */
CUTIDE_API void cutide_signal(const char *name);

CUTIDE_API void cutide_name_thread(const char *name);

enum cutide_memory {
	CUTIDE_MEMORY_UNKNOWN = 0,
	CUTIDE_MEMORY_PAGEABLE = 1,
	CUTIDE_MEMORY_PINNED = 2,
	CUTIDE_MEMORY_DEVICE = 3,
	CUTIDE_MEMORY_ARRAY = 4,
	CUTIDE_MEMORY_MANAGED = 5,
	CUTIDE_MEMORY_REGISTERED = 9,
	CUTIDE_MEMORY_WRITE_COMBINED = 10,
	CUTIDE_MEMORY_MAPPED = 11,
	CUTIDE_MEMORY_POOL = 12,
	CUTIDE_MEMORY_CONSTANT = 13,
	CUTIDE_MEMORY_TEXTURE = 14,
	CUTIDE_MEMORY_SHARED = 15,
	CUTIDE_MEMORY_LOCAL = 16,
	CUTIDE_MEMORY_REGISTER = 17,
};

/* Names the buffer, and its kind of memory, of this thread's next copy, memset or launch. */
CUTIDE_API void cutide_label_next(const char *buffer, enum cutide_memory memory);

/* Declares bytes that this thread's next launch reads or writes. Call it once per kind. */
CUTIDE_API void cutide_declare_bytes(enum cutide_memory memory, uint64_t bytes);

/* Declares how long this thread's latest launch spun on a flag, by the kernel's own clock. */
CUTIDE_API void cutide_declare_spin(const char *name, uint64_t duration_ns);

#ifdef __cplusplus
}
#endif

#endif
