/*
 * The ways into the call gate. A program that is linked against the driver binds to our functions
 * of the same names. One that asks dlsym() or cuGetProcAddress() for an address, as the CUDA
 * runtime does, gets that of a stub which stands for the function found.
 */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "tracepoints/gate/gate.h"
#include "tracepoints/gate/gated_calls.h"
#include "tracepoints/gate/passage.h"

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* From cuda.h. */
#define ERROR_NOT_FOUND 500
#define LOOKUP_PER_THREAD_STREAM 2

/* Other C libraries lack it. They also ignore our dlsym(), which has no default version. */
#pragma weak dlvsym
#ifdef __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif
__asm__(".symver cutide_dlsym, dlsym@" FIRST_GLIBC "\n.symver cutide_dlsym, dlsym@GLIBC_2.34");
EXPORT void *cutide_dlsym(void *handle, const char *name);

typedef void *Lookup(void *handle, const char *name);

struct entry {
	DriverFunction *ours;
	struct target target;
};

static int enter(const struct target *target, void *words[CALL_WORDS]);

static Lookup *glibc_dlsym(void)
{
	static Lookup *_Atomic found;
	if (!found && dlvsym)
		found = (Lookup *)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
	return found;
}

/* The dlsym() that the program would have called, which may be another preloaded library's. */
static Lookup *next_dlsym(void)
{
	static Lookup *_Atomic found;
	if (!found)
		found = (Lookup *)glibc_dlsym()(RTLD_NEXT, "dlsym");
	return found;
}

static bool is_per_thread(const char *name)
{
	return strstr(name, "_pt") != NULL;
}

/* Finds the function that an export stands for. The handle stays open, and so the address valid. */
static bool resolve(struct entry *entry)
{
	if (entry->target.function || !dlvsym)
		return entry->target.function != NULL;
	int saved_errno = errno;
	void *function = glibc_dlsym()(RTLD_NEXT, entry->target.name);
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
	if (!function && driver)
		function = next_dlsym()(driver, entry->target.name);
	entry->target.per_thread = is_per_thread(entry->target.name);
	if (function)
		passage_bind(&entry->target, (DriverFunction *)function);
	errno = saved_errno;
	return function != NULL;
}

/*
 * The body of each way in. It must not end in a jump that passes the parameters on: those that the
 * function does not have are the caller's variables, which would be written back.
 */
#define PASS(target, slow_path)                              \
	struct group_gate *group = (target).fast_path;       \
	if (!passage_try_enter(group))                       \
		return slow_path;                            \
	int result = target_call(&(target), CALL_ARGUMENTS); \
	passage_leave(group);                                \
	return result

static __attribute__((noinline)) int enter_export(struct entry *entry, void *words[CALL_WORDS])
{
	return resolve(entry) ? enter(&entry->target, words) : ERROR_NOT_FOUND;
}

#define DEFINE_EXPORT(symbol, its_role)                                                        \
	EXPORT DriverFunction symbol;                                                          \
	static struct entry entry_##symbol = { symbol,                                         \
					       { .name = #symbol, .role = ROLE_##its_role } }; \
	int symbol(CALL_PARAMETERS)                                                            \
	{                                                                                      \
		PASS(entry_##symbol.target, enter_export(&entry_##symbol, CALL_ARGUMENTS));    \
	}
GATED_CALLS(DEFINE_EXPORT)

#define LIST_EXPORT(symbol, role) &entry_##symbol,
static struct entry *const entries[] = { GATED_CALLS(LIST_EXPORT) };

/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
	EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
/* Their numbers are octal. */
#define STUBS(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) \
	SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
#define STUB_COUNT 512

static struct target stub_targets[STUB_COUNT];
#define DEFINE_STUB(n) \
	static int stub_##n(CALL_PARAMETERS) \
	{ PASS(stub_targets[n], enter(&stub_targets[n], CALL_ARGUMENTS)); }
STUBS(DEFINE_STUB)
#define LIST_STUB(n) stub_##n,
static DriverFunction *const stubs[STUB_COUNT] = { STUBS(LIST_STUB) };
/* clang-format on */

/* The entry of that name, else one of another version, else NULL. */
static struct entry *find_entry(const char *name)
{
	size_t length = strcspn(name, "_");
	struct entry *similar = NULL;
	for (size_t i = 0; i < COUNT(entries); i++) {
		const char *known = entries[i]->target.name;
		if (strncmp(known, name, length) != 0 || (known[length] && known[length] != '_'))
			continue;
		if (strcmp(known, name) == 0)
			return entries[i];
		similar = entries[i];
	}
	return similar;
}

/* Takes no lock, so that a fork cannot leave one taken. At worst a function gets two stubs. */
static void *stub_for(void *function, const struct entry *entry, bool per_thread)
{
	static atomic_uint taken;
	for (size_t i = 0; i < STUB_COUNT; i++) {
		if (function == (void *)stubs[i] || (function == (void *)stub_targets[i].function &&
						     stub_targets[i].role == entry->target.role))
			return (void *)stubs[i];
	}
	unsigned i = taken < STUB_COUNT ? taken++ : STUB_COUNT;
	if (i >= STUB_COUNT) {
		cutide_gate_2.overrun = true;
		return function;
	}
	stub_targets[i].name = entry->target.name;
	stub_targets[i].role = entry->target.role;
	stub_targets[i].per_thread = per_thread;
	passage_bind(&stub_targets[i], (DriverFunction *)function);
	return (void *)stubs[i];
}

/*
 * What the driver, the bridge and CUPTI look up for themselves is left as it is, so that none of
 * their threads is ever held up.
 */
static __attribute__((noinline)) int look_up(const struct target *target, void *words[CALL_WORDS])
{
	const char *name = words[0];
	void **found = words[1];
	bool per_thread = (uintptr_t)words[3] & LOOKUP_PER_THREAD_STREAM;
	int result = target_call(target, words);
	struct entry *entry = !result && *found && !passage_inside ? find_entry(name) : NULL;
	if (entry)
		*found = stub_for(*found, entry, per_thread);
	return result;
}

static __attribute__((noinline)) int enter(const struct target *target, void *words[CALL_WORDS])
{
	return target->role == ROLE_LOOKUP ? look_up(target, words) : passage_call(target, words);
}

/* Fails as if our exports did not exist, and sets dlerror(). It must not end in a jump. */
static __attribute__((noinline)) void *look_past_us(const char *name)
{
	void *volatile function = glibc_dlsym()(RTLD_NEXT, name);
	return function;
}

static __attribute__((noinline)) void *look_up_gated(void *handle, const char *name,
						     const struct entry *entry)
{
	void *function = next_dlsym()(handle, name);
	return function && function != (void *)entry->ours && !passage_inside
		       ? stub_for(function, entry, is_per_thread(name))
		       : function;
}

/*
 * What RTLD_NEXT and RTLD_DEFAULT mean depends on who calls, so the next dlsym() must be reached by
 * a jump: this file is always optimized. A sanitizer calls this before the C library is ready.
 */
void *cutide_dlsym(void *handle, const char *name)
{
	bool of_driver = name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
	struct entry *entry = of_driver ? find_entry(name) : NULL;
	if (!entry)
		return next_dlsym()(handle, name);
	bool searches = handle == RTLD_NEXT || handle == RTLD_DEFAULT;
	/* A program that has no driver must not find our exports. */
	if (strcmp(name, entry->target.name) == 0 && !resolve(entry) &&
	    (searches || next_dlsym()(handle, name) == (void *)entry->ours))
		return look_past_us(name);
	return searches ? next_dlsym()(handle, name) : look_up_gated(handle, name, entry);
}
