#include "analysis/order/helper_threads.h"

#include <string.h>

/* The system keeps so many bytes of a thread's name. */
#define THREAD_NAME_BYTES 15

/* PyTorch's since version 2.3, and those of JAX and XLA. */
static const char *const helper_names[] = { "pt_autograd_*", "py_xla_*", "tf_XLA*", "tf_pjrt*",
					    "pjrt*" };

enum thread_sign thread_sign(const struct process *process, uint32_t thread)
{
	if (process->pid == thread)
		return THREAD_MAIN;
	const char *name = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(thread));
	const char *inherited = g_hash_table_lookup(process->threads, (void *)process->pid);
	for (size_t i = 0; name && i < G_N_ELEMENTS(helper_names); i++)
		if (g_pattern_match_simple(helper_names[i], name))
			return THREAD_HELPER;
	bool unnamed = !name || g_strcmp0(name, inherited) == 0 ||
		       (process->program && !strncmp(name, process->program, THREAD_NAME_BYTES));
	return unnamed ? THREAD_UNNAMED : THREAD_OTHER;
}

enum range_sign range_sign(const char *name, enum range_kind kind)
{
	if (kind == RANGE_OPERATOR) {
		/* Until 2021 the engine had no range of its own around each function. */
		bool autograd = g_str_has_prefix(name, "autograd::engine::") ||
				g_str_has_prefix(name, "torch::autograd::") ||
				g_str_has_suffix(name, "Backward") ||
				g_pattern_match_simple("*Backward?", name);
		return autograd ? RANGE_SIGN_AUTOGRAD : RANGE_SIGN_LIBRARY;
	}
	g_autofree char *lower = g_ascii_strdown(name, -1);
	if (strstr(lower, "backward") || strstr(lower, "bwd"))
		return RANGE_SIGN_BACKWARD;
	const char *colon = name + strcspn(name, ": ");
	return *colon == ':' && !strchr(": ", colon[1]) ? RANGE_SIGN_LIBRARY : RANGE_SIGN_OWN;
}
