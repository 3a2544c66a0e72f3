/* Uses NVTX's payload extension through NVIDIA's headers: as NCCL does, and in the other ways. */
#include <nvtx3/nvToolsExtPayload.h>
#include <stdio.h>

#define FIRST_ID (1 << 24)
#define COMMUNICATOR                                                      \
	{                                                                 \
		0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, "NCCL communicator ID" \
	}
#define PAYLOAD(id, value) (&(nvtxPayloadData_t){ (id), sizeof(value), &(value) })

enum {
	INIT = FIRST_ID,
	SPLIT,
	MOVE
};

static nvtxDomainHandle_t domain;

static uint64_t describe(uint64_t id, const char *name, const nvtxPayloadSchemaEntry_t *entries)
{
	/* These bits say that the name, the type, the entries and the id are set. */
	nvtxPayloadSchemaAttr_t schema = { 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8, name,
					   NVTX_PAYLOAD_SCHEMA_TYPE_STATIC, .entries = entries,
					   .schemaId = id };
	return nvtxPayloadSchemaRegister(domain, &schema);
}

static void push(const char *name, const nvtxPayloadData_t *payload)
{
	nvtxEventAttributes_t attributes = { NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
					     .messageType = NVTX_MESSAGE_TYPE_REGISTERED };
	attributes.message.registered = nvtxDomainRegisterStringA(domain, name);
	if (payload) {
		attributes.payloadType = NVTX_PAYLOAD_TYPE_EXT;
		attributes.reserved0 = 1;
		attributes.payload.ullValue = (uintptr_t)payload;
	}
	nvtxDomainRangePushEx(domain, &attributes);
}

static void move(const char *name, uint64_t communicator, size_t bytes)
{
	uint64_t values[] = { communicator, bytes };
	push(name, PAYLOAD(MOVE, values));
	nvtxDomainRangePop(domain);
}

static void act_as_nccl(void)
{
	domain = nvtxDomainCreateA("NCCL");
	describe(INIT, NULL,
		 (nvtxPayloadSchemaEntry_t[]){
			 COMMUNICATOR,
			 { 0, NVTX_PAYLOAD_ENTRY_TYPE_INT, "No. of ranks", .offset = 8 },
			 { 0 } });
	describe(SPLIT, NULL,
		 (nvtxPayloadSchemaEntry_t[]){
			 COMMUNICATOR,
			 { 0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, "Parent NCCL communicator ID" },
			 { 0, NVTX_PAYLOAD_ENTRY_TYPE_INT, "No. of ranks" },
			 { 0 } });
	describe(MOVE, NULL,
		 (nvtxPayloadSchemaEntry_t[]){
			 COMMUNICATOR,
			 { 0, NVTX_PAYLOAD_ENTRY_TYPE_SIZE, "Message size [bytes]" },
			 { 0 } });
	uint64_t made[] = { 0xabc, 8 }, split[] = { 0xdef, 0xabc, 8 }, cut_short = 0xabc;
	push("ncclCommInitRankConfig", NULL);
	nvtxRangePopPayload(domain, PAYLOAD(INIT, made), 1);
	push("ncclCommSplit", NULL);
	nvtxRangePopPayload(domain, PAYLOAD(SPLIT, split), 1);
	move("ncclAllReduce", 0xabc, 1000);
	move("ncclSend", 0xabc, 10);
	move("ncclAllGather", 0xabc, 100);
	move("ncclAllReduce", 0xdef, 50);
	push("ncclReduce", PAYLOAD(MOVE, cut_short));
	nvtxDomainRangePop(domain);
}

static void use_the_rest(void)
{
	domain = nvtxDomainCreateA("app");
	struct {
		char number, text[4];
	} embedded = { 1, { 'f', 'u', 'l', 'l' } };
	const char *pointer = "pointed";
	uint64_t message = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE;
	uint64_t embeds = describe(
		0, NULL,
		(nvtxPayloadSchemaEntry_t[]){ { 0, NVTX_PAYLOAD_ENTRY_TYPE_CHAR },
					      { message, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING,
						.arrayOrUnionDetail = sizeof embedded.text },
					      { 0 } });
	uint64_t points = describe(0, NULL,
				   (nvtxPayloadSchemaEntry_t[]){
					   { message, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING }, { 0 } });
	uint64_t named = describe(0, "schema", (nvtxPayloadSchemaEntry_t[]){ { 0 } });

	printf("%d", nvtxRangePushPayload(domain, PAYLOAD(embeds, embedded), 1));
	printf(" %d", nvtxRangePushPayload(domain, NULL, 0));
	printf(" %d", nvtxRangePopPayload(domain, NULL, 0));
	printf(" %d\n", nvtxDomainRangePop(domain));
	nvtxDomainRangeEnd(domain, nvtxRangeStartPayload(domain, PAYLOAD(points, pointer), 1));
	nvtxRangeEndPayload(NULL, nvtxRangeStartA("plain"), PAYLOAD(MOVE, pointer), 1);
	nvtxMarkPayload(domain, PAYLOAD(named, pointer), 1);
}

int main(void)
{
	act_as_nccl();
	use_the_rest();
	return 0;
}
