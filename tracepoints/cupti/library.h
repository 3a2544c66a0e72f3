/* The loaded libcupti: its functions, and its version, which decides the layouts of records. */
#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>
#include <stdbool.h>

/* As cuptiGetVersion() counts: serially up to CUDA 12.9, then as major * 10000 + minor * 100. */
enum {
	CUPTI_12_0 = 18,
	CUPTI_12_3 = 21,
	CUPTI_12_8 = 26,
	CUPTI_12_LAST = 99,
	CUPTI_13_0 = 130000,
	CUPTI_13_0_UPDATE_1 = 130001,
	CUPTI_14_0 = 140000,
};

/* Every CUPTI 12 and 13 has these. */
#define CUPTI_FUNCTIONS(X)                       \
	X(EnableCallback)                        \
	X(Finalize)                              \
	X(GetVersion)                            \
	X(GetResultString)                       \
	X(GetCallbackName)                       \
	X(GetGraphNodeId)                        \
	X(GetStreamIdEx)                         \
	X(GetTimestamp)                          \
	X(SetThreadIdType)                       \
	X(Subscribe)                             \
	X(Unsubscribe)                           \
	X(ActivityConfigureUnifiedMemoryCounter) \
	X(ActivityDisable)                       \
	X(ActivityEnable)                        \
	X(ActivityEnableAndDump)                 \
	X(ActivityFlushAll)                      \
	X(ActivityGetNextRecord)                 \
	X(ActivityGetNumDroppedRecords)          \
	X(ActivityRegisterCallbacks)             \
	X(ActivityRegisterTimestampCallback)     \
	X(ActivitySetAttribute)

/* Written once, by library_load(). */
extern struct library {
#define CUPTI_MEMBER(name) __typeof__(cupti##name) *(name);
	CUPTI_FUNCTIONS(CUPTI_MEMBER)
	/* NULL in early 12.x. */
	CUptiResult (*ActivityEnableRuntimeApi)(CUpti_CallbackId call, uint8_t enable);
	CUptiResult (*ActivityEnableDriverApi)(CUpti_CallbackId call, uint8_t enable);
	CUptiResult (*ActivityEnableAllSyncRecords)(uint8_t enable);
	uint32_t version;
	char source[32]; /* as in "cupti 13.0" */
} cupti;

/*
 * Finds libcupti and its functions, and does not start it. False, after a warning, if there is none
 * of a version that we know.
 */
bool library_load(bool quietly);

/*
 * Quietly, and true only if it is of CUDA 12. No other is loaded, since it would take the place of
 * one that the program loads later.
 */
bool library_load_if_12(void);

const char *library_error(CUptiResult result);
