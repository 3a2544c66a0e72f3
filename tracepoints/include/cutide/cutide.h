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

/*
 * The rest is not for programs to use. It tests a flag in the caller, so that a call that no
 * session records is not made at all. The functions above do the same when called through a
 * pointer.
 */
enum cutide_gate_ {
	CUTIDE_GATE_PUSH_,
	CUTIDE_GATE_POP_,
	CUTIDE_GATE_START_,
	CUTIDE_GATE_END_,
	CUTIDE_GATE_MARK_,
	CUTIDE_GATE_LABEL_,
	CUTIDE_GATE_BYTES_,
	CUTIDE_GATE_SPIN_,
	CUTIDE_GATES_
};

CUTIDE_API extern const int *cutide_gates_[CUTIDE_GATES_];

static __inline__ int cutide_is_open_(enum cutide_gate_ gate)
{
	const int *flag = __atomic_load_n(&cutide_gates_[gate], __ATOMIC_RELAXED);
	return __builtin_expect(__atomic_load_n(flag, __ATOMIC_RELAXED), 0) != 0;
}

/* clang-format off */
#define CUTIDE_GATED_(function, open, parameters, arguments) \
	static __inline__ void function##_gated_ parameters { if (open) function arguments; }
#define CUTIDE_OPEN_(gate) cutide_is_open_(CUTIDE_GATE_##gate##_)

CUTIDE_GATED_(cutide_range_push, CUTIDE_OPEN_(PUSH), (const char *name), (name))
CUTIDE_GATED_(cutide_cpu_work_push, CUTIDE_OPEN_(PUSH), (const char *name), (name))
CUTIDE_GATED_(cutide_wait_push, CUTIDE_OPEN_(PUSH), (const char *name), (name))
CUTIDE_GATED_(cutide_range_pop, CUTIDE_OPEN_(POP), (void), ())
CUTIDE_GATED_(cutide_range_end, range || CUTIDE_OPEN_(END), (uint64_t range), (range))
CUTIDE_GATED_(cutide_mark, CUTIDE_OPEN_(MARK), (const char *name), (name))
CUTIDE_GATED_(cutide_signal, CUTIDE_OPEN_(MARK), (const char *name), (name))
CUTIDE_GATED_(cutide_label_next, CUTIDE_OPEN_(LABEL),
	      (const char *buffer, enum cutide_memory memory), (buffer, memory))
CUTIDE_GATED_(cutide_declare_bytes, CUTIDE_OPEN_(BYTES),
	      (enum cutide_memory memory, uint64_t bytes), (memory, bytes))
CUTIDE_GATED_(cutide_declare_spin, CUTIDE_OPEN_(SPIN),
	      (const char *name, uint64_t duration_ns), (name, duration_ns))
/* clang-format on */

static __inline__ uint64_t cutide_range_start_gated_(const char *name)
{
	return CUTIDE_OPEN_(START) ? cutide_range_start(name) : 0;
}

#define cutide_range_push(...) cutide_range_push_gated_(__VA_ARGS__)
#define cutide_cpu_work_push(...) cutide_cpu_work_push_gated_(__VA_ARGS__)
#define cutide_wait_push(...) cutide_wait_push_gated_(__VA_ARGS__)
#define cutide_range_pop() cutide_range_pop_gated_()
#define cutide_range_start(...) cutide_range_start_gated_(__VA_ARGS__)
#define cutide_range_end(...) cutide_range_end_gated_(__VA_ARGS__)
#define cutide_mark(...) cutide_mark_gated_(__VA_ARGS__)
#define cutide_signal(...) cutide_signal_gated_(__VA_ARGS__)
#define cutide_label_next(...) cutide_label_next_gated_(__VA_ARGS__)
#define cutide_declare_bytes(...) cutide_declare_bytes_gated_(__VA_ARGS__)
#define cutide_declare_spin(...) cutide_declare_spin_gated_(__VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
