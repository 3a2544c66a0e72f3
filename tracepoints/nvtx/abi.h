/* The part of NVTX's binary interface, versions 2 and 3, that a tool needs. It never changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	NVTX_CALLBACKS_TABLE = 1
};
enum {
	NVTX_MODULE_CORE = 1,
	NVTX_MODULE_DOMAINS = 5
};

/* The indexes of the core module's functions. */
enum {
	NVTX_MARK_EX = 1,
	NVTX_MARK_A,
	NVTX_MARK_W,
	NVTX_START_EX,
	NVTX_START_A,
	NVTX_START_W,
	NVTX_END,
	NVTX_PUSH_EX,
	NVTX_PUSH_A,
	NVTX_PUSH_W,
	NVTX_POP,
	NVTX_NAME_THREAD_A = 14,
	NVTX_NAME_THREAD_W,
};

/* The indexes of the functions that take a domain. */
enum {
	NVTX_DOMAIN_MARK = 1,
	NVTX_DOMAIN_START,
	NVTX_DOMAIN_END,
	NVTX_DOMAIN_PUSH,
	NVTX_DOMAIN_POP,
	NVTX_REGISTER_STRING_A = 10,
	NVTX_REGISTER_STRING_W,
	NVTX_DOMAIN_CREATE_A,
	NVTX_DOMAIN_CREATE_W,
};

enum {
	NVTX_MESSAGE_NARROW = 1,
	NVTX_MESSAGE_WIDE,
	NVTX_MESSAGE_REGISTERED
};

struct nvtx_attributes {
	uint16_t version, size;
	uint32_t category, color_type, color, payload_type, payload_count;
	const void *payload;
	int32_t message_type;
	const void *message;
};

typedef void (*NvtxFunction)(void);

struct nvtx_callbacks {
	size_t size;
	/* Gives the addresses of a module's function pointers, and the highest index among them. */
	int (*get_module)(int module, NvtxFunction ***slots, unsigned *last);
};

/* The payload extension. NCCL up to 2.21 has an earlier form, with only two functions. */

enum {
	NVTX_MODULE_PAYLOAD = 2,
	NVTX_PAYLOAD_OLDEST = 0x0103,
	NVTX_PAYLOAD_NEWEST = 0x01ff
};

enum {
	NVTX_SCHEMA_REGISTER = 0,
	NVTX_PAYLOAD_MARK = 2,
	NVTX_PAYLOAD_PUSH,
	NVTX_PAYLOAD_POP,
	NVTX_PAYLOAD_START,
	NVTX_PAYLOAD_END,
};

struct nvtx_extension {
	uint16_t version, size, module, compatibility;
	size_t segment_count;
	const struct nvtx_segment {
		size_t id, slot_count;
		NvtxFunction *slots;
	} * segments;
};

struct nvtx_payload {
	uint64_t schema;
	size_t size;
	const void *data;
};

struct nvtx_payloads {
	const struct nvtx_payload *all;
	size_t count;
};

/* The `payload_type` of attributes whose `payload` points to `payload_count` of those. */
#define NVTX_PAYLOAD_EXTENDED UINT32_C(0xdfbd0009)

enum {
	NVTX_TYPE_CATEGORY = 68,
	NVTX_TYPE_COLOR,
	NVTX_TYPE_CSTRING = 75,
	NVTX_TYPE_CSTRING_UTF8,
	NVTX_TYPE_REGISTERED_STRING = 80
};

/* An entry's flags: how it is stored, and what it is for. */
enum {
	NVTX_ENTRY_LAYOUT = 0x7e,
	NVTX_ENTRY_FIXED_ARRAY = 0x10,
	NVTX_ENTRY_USE = 0xc00,
	NVTX_ENTRY_MESSAGE = 0x400
};

struct nvtx_entry {
	uint64_t flags, type;
	const char *name, *description;
	uint64_t length, offset;
	const void *semantics, *reserved;
};

/* The members of a schema that are set. */
enum {
	NVTX_GIVEN_NAME = 1 << 1,
	NVTX_GIVEN_ENTRIES = 1 << 4,
	NVTX_GIVEN_COUNT = 1 << 5,
	NVTX_GIVEN_ALIGNMENT = 1 << 7,
	NVTX_GIVEN_ID = 1 << 8
};

#define NVTX_SCHEMA_STATIC 1
#define NVTX_FIRST_DYNAMIC_ID (UINT64_C(1) << 32)

struct nvtx_schema {
	uint64_t given;
	const char *name;
	uint64_t type, flags;
	const struct nvtx_entry *entries;
	size_t count, size, alignment;
	uint64_t id;
};
