#include "analysis/order/communication.h"

#include <glib.h>
#include <string.h>

#include "analysis/base/labels.h"
#include "analysis/base/short_name.h"

/*
 * A pattern matches a kernel's name without its template arguments and parameters, from its start
 * or from after a "::". The first that matches decides. The kind is given only where no word of the
 * name tells it. A word such as "all_reduce" alone proves nothing: compilers put it in the names of
 * the kernels next to a collective, and a block's own reduction is often called so.
 */
static const struct library_kernel {
	const char *pattern;
	enum collective_kind kind;
} library_kernels[] = {
	/* NCCL, RCCL and MSCCL. */
	{ "nccl*Kernel*" },
	{ "rccl*Kernel*" },
	{ "msccl*Kernel*" },
	/* MSCCL++, whose older kernels have no namespace. */
	{ "mscclpp::*all*" },
	{ "allreduce7" },
	{ "allreduce8" },
	{ "allreduce9" },
	{ "allreduce1?" },
	{ "allreduceAllPairs" },
	{ "allgather6" },
	{ "allgather8" },
	{ "broadcast6" },
	/* vLLM, and its kernels in SGLang, FlashInfer and AITER. */
	{ "*cross_device_reduce_?stage*", COLLECTIVE_ALL_REDUCE },
	{ "cross_device_reduce_half*", COLLECTIVE_ALL_REDUCE },
	{ "cross_device_reduce_scatter*" },
	{ "cross_device_all_gather*" },
	{ "mnnvl_lamport_*" },
	{ "*allreduce_prototype_*" },
	/* AITER's own. */
	{ "aiter::reduce_scatter_cross_device_store", COLLECTIVE_ALL_REDUCE },
	{ "aiter::reduce_scatter*" },
	{ "aiter::allgather*" },
	{ "aiter::allreduce*" },
	{ "aiter::allReduce*" },
	/* SGLang. */
	{ "all_reduce_one_shot*" },
	{ "all_reduce_two_shot*" },
	{ "allreduce_LL_?node" },
	/* TensorRT-LLM and FlashInfer, which both of those call. Some also add and normalise. */
	{ "*allreduce_fusion_kernel*" },
	{ "oneShotAllReduceKernel" },
	{ "twoShotAllReduceKernel" },
	{ "oneshotAllreduceFusionKernel" },
	{ "twoshotAllreduceKernel" },
	{ "*one_shot*_all_reduce_norm_kernel" },
	{ "moeAllToAllKernel" },
	{ "moeA2ADispatchKernel", COLLECTIVE_ALL_TO_ALL },
	{ "moeA2ACombineKernel", COLLECTIVE_ALL_TO_ALL },
	/* DeepEP. Its kernels that work out a layout or unpack what arrived are compute. */
	{ "deep_ep::*::dispatch", COLLECTIVE_ALL_TO_ALL },
	{ "deep_ep::*::combine", COLLECTIVE_ALL_TO_ALL },
	{ "deep_ep::*dispatch_impl", COLLECTIVE_ALL_TO_ALL },
	{ "deep_ep::*combine_impl", COLLECTIVE_ALL_TO_ALL },
	{ "deep_ep::*notify*", COLLECTIVE_BARRIER },
	{ "deep_ep::*::clean_low_latency_buffer", COLLECTIVE_BARRIER },
	{ "deep_ep::*::barrier*" },
	{ "deep_ep::*::pp_send_impl", COLLECTIVE_SEND },
	{ "deep_ep::*::pp_recv_impl", COLLECTIVE_RECV },
	/* NVSHMEM's calls on a stream. */
	{ "rdxn_on_stream_kernel*", COLLECTIVE_ALL_REDUCE },
	{ "fcollect_on_stream_kernel*", COLLECTIVE_ALL_GATHER },
	{ "sync_on_stream_kernel*", COLLECTIVE_BARRIER },
	{ "alltoall_on_stream_kernel*" },
	{ "barrier_on_stream_kernel*" },
	{ "broadcast_on_stream_kernel*" },
	{ "reducescatter_on_stream_kernel*" },
	{ "nvshmemi_*wait_until*" },
	{ "nvshmemi_proxy_*" },
	{ "nvshmemi_signal_op_kernel" },
	{ "nvshmem*_all*" },
	{ "nvshmem*_barrier*" },
	{ "nvshmem*_broadcast*" },
	{ "nvshmem*_put*" },
	{ "nvshmem*_reduce*" },
	/* PyTorch's symmetric memory, and the kernels within a node that came before it. */
	{ "multimem_*_kernel" },
	{ "one_shot_all_reduce_kernel*" },
	{ "two_shot_all_reduce_kernel*" },
	{ "c10d::*::barrier_kernel" },
	{ "c10d::*::barrierKernel" },
	{ "c10d::*_signal_kernel" },
	{ "c10d::*::hybridCubeMeshAllReduceKernel" },
	{ "c10d::*::allToAllV*" },
	{ "c10d::*::exchangeSplitAndOffset*", COLLECTIVE_ALL_TO_ALL },
};

/* With its namespaces, but no return type, template arguments or parameters. The caller owns it. */
static char *bare_name(const char *name)
{
	GString *bare =
		g_string_new(name + (g_str_has_prefix(name, "void ") ? strlen("void ") : 0));
	g_string_replace(bare, "(anonymous namespace)::", "", 0);
	g_string_truncate(bare, strcspn(bare->str, "<( "));
	return g_string_free(bare, false);
}

static bool matches_from_any_namespace(const char *pattern, const char *bare)
{
	while (!g_pattern_match_simple(pattern, bare)) {
		bare = strstr(bare, "::");
		if (!bare)
			return false;
		bare += strlen("::");
	}
	return true;
}

static const struct library_kernel *find_kernel(const char *bare)
{
	for (size_t i = 0; i < G_N_ELEMENTS(library_kernels); i++)
		if (matches_from_any_namespace(library_kernels[i].pattern, bare))
			return &library_kernels[i];
	return NULL;
}

bool kernel_name_matches(const char *glob, const char *name)
{
	g_autofree char *bare = bare_name(name), *brief = short_name(name);
	return g_pattern_match_simple(glob, name) || g_pattern_match_simple(glob, brief) ||
	       matches_from_any_namespace(glob, bare);
}

bool kernel_communicates(const char *name, const struct communication_globs *globs)
{
	for (const char *const *glob = globs->all; *glob; glob++)
		if (kernel_name_matches(*glob, name))
			return true;
	g_autofree char *bare = bare_name(name);
	return find_kernel(bare) != NULL;
}

/* "AllReduce", "allreduce" and "_all_reduce" all begin with "all_reduce". */
static bool begins_with(const char *text, const char *label)
{
	for (; *label; label++) {
		text += strspn(text, "_");
		if (*label != '_' && g_ascii_tolower(*text++) != *label)
			return false;
	}
	return true;
}

/* In the list of kinds, a label comes before any that is a part of it. */
enum collective_kind collective_named(const char *name)
{
	for (enum collective_kind kind = 1; kind < COLLECTIVE_KIND_COUNT; kind++)
		if (begins_with(name, collective_kind_labels[kind]))
			return kind;
	return COLLECTIVE_UNKNOWN;
}

enum collective_kind kernel_collective(const char *name)
{
	g_autofree char *bare = bare_name(name);
	const struct library_kernel *known = find_kernel(bare);
	if (known && known->kind)
		return known->kind;
	for (enum collective_kind kind = 1; kind < COLLECTIVE_KIND_COUNT; kind++)
		for (const char *rest = bare; *rest; rest++)
			if (begins_with(rest, collective_kind_labels[kind]))
				return kind;
	return COLLECTIVE_UNKNOWN;
}

enum collective_kind range_collective(const char *name)
{
	static const char *const prefixes[] = { "nccl:", "nccl", "NCCL:nccl" };
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return collective_named(name + strlen(prefixes[i]));
	return COLLECTIVE_UNKNOWN;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *communication_globs_text(const struct communication_globs *globs)
{
	struct communication_globs sorted = *globs;
	qsort(sorted.all, g_strv_length((char **)sorted.all), sizeof(*sorted.all), compare_texts);
	return sorted.all[0] ? g_strjoinv("\n", (char **)sorted.all) : NULL;
}
