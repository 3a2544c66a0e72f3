#include "tracepoints/nvtx/nccl.h"

#include <pthread.h>
#include <string.h>

#include "tracepoints/annotations/collective.h"
#include "tracepoints/nvtx/schemas.h"

#define MAX_COMMUNICATORS 1024

static const struct function {
	const char *name;
	enum collective_kind kind;
	bool gives_share; /* its size is that of one rank's share */
} functions[] = {
	{ "ncclAllReduce", COLLECTIVE_ALL_REDUCE },
	{ "ncclAllGather", COLLECTIVE_ALL_GATHER, true },
	{ "ncclReduceScatter", COLLECTIVE_REDUCE_SCATTER, true },
	{ "ncclSend", COLLECTIVE_SEND },
	{ "ncclRecv", COLLECTIVE_RECV },
	{ "ncclBroadcast", COLLECTIVE_BROADCAST },
	{ "ncclReduce", COLLECTIVE_REDUCE },
	{ "ncclAlltoAll", COLLECTIVE_ALL_TO_ALL, true },
	{ "ncclGather", COLLECTIVE_GATHER, true },
	{ "ncclScatter", COLLECTIVE_SCATTER, true },
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct communicator {
	uint64_t id;
	uint32_t ranks, local_ranks, collectives;
} communicators[MAX_COMMUNICATORS];
static size_t communicator_count;

/* NULL if the id is unknown or the table is full. */
static struct communicator *get_or_add(uint64_t id)
{
	for (size_t i = 0; i < communicator_count; i++)
		if (communicators[i].id == id)
			return &communicators[i];
	if (!id || communicator_count == MAX_COMMUNICATORS)
		return NULL;
	communicators[communicator_count] = (struct communicator){ id };
	return &communicators[communicator_count++];
}

/* A split gives the size of the parent, and no other payload tells that of the new one. */
static void note_communicator(const char *domain, const char *message,
			      struct nvtx_payloads payloads, struct communicator *communicator)
{
	uint64_t number;
	if (message &&
	    (strcmp(message, "ncclCommDestroy") == 0 || strcmp(message, "ncclCommAbort") == 0)) {
		*communicator = communicators[--communicator_count];
	} else if (schemas_read_number(domain, payloads, SCHEMA_PARENT, &number)) {
		communicator->local_ranks++;
	} else if (schemas_read_number(domain, payloads, SCHEMA_DEVICES, &number)) {
		communicator->ranks = communicator->local_ranks = (uint32_t)number;
	} else if (schemas_read_number(domain, payloads, SCHEMA_RANKS, &number)) {
		communicator->ranks = (uint32_t)number;
		communicator->local_ranks++;
	}
}

static struct collective count_collective(const char *message, uint64_t bytes,
					  struct communicator *communicator)
{
	static const struct function unknown;
	const struct function *function = &unknown;
	for (size_t i = 0; function == &unknown && i < sizeof functions / sizeof *functions; i++)
		if (strcmp(message, functions[i].name) == 0)
			function = &functions[i];
	/* Ranks that share a process share the count, and only two take part in a send. */
	bool counted = communicator->id && communicator->local_ranks <= 1 &&
		       function->kind != COLLECTIVE_SEND && function->kind != COLLECTIVE_RECV;
	return (struct collective){
		.kind = (uint8_t)function->kind,
		.bytes = function->gives_share ? bytes * communicator->ranks : bytes,
		.communicator = communicator->id,
		.sequence = counted ? ++communicator->collectives : 0,
		.group_size = communicator->ranks,
	};
}

void nccl_note(const char *domain, const char *message, struct nvtx_payloads payloads)
{
	if (!domain || !payloads.count || strcmp(domain, "NCCL") != 0)
		return;
	uint64_t id = 0, bytes;
	schemas_read_number(domain, payloads, SCHEMA_COMMUNICATOR, &id);
	bool moves_data = message && schemas_read_number(domain, payloads, SCHEMA_BYTES, &bytes);
	struct collective collective;
	pthread_mutex_lock(&lock);
	struct communicator *communicator = get_or_add(id);
	if (moves_data)
		collective = count_collective(message, bytes,
					      communicator ?: &(struct communicator){ 0 });
	else if (communicator)
		note_communicator(domain, message, payloads, communicator);
	pthread_mutex_unlock(&lock);
	if (moves_data)
		cutide_declare_collective_(&collective);
}
