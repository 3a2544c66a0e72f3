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
	uint32_t category, color_type, color, payload_type, reserved;
	uint64_t payload;
	int32_t message_type;
	const void *message;
};

typedef void (*NvtxFunction)(void);

struct nvtx_callbacks {
	size_t size;
	/* Gives the addresses of a module's function pointers, and the highest index among them. */
	int (*get_module)(int module, NvtxFunction ***slots, unsigned *last);
};
