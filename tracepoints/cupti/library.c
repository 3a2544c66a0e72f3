#include "tracepoints/cupti/library.h"

#include <dlfcn.h>
#include <stdio.h>

#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/search.h"
#include "tracepoints/preload/opening.h"

struct library cupti;
static void *handle;

static bool describe_version(const char *path)
{
	static const char *const minors[] = { "0/1", "0/1", "2", "3", "4", "5", "6", "7", "8" };
	uint32_t version = cupti.version;
	if (version >= CUPTI_13_0 && version < CUPTI_14_0) {
		snprintf(cupti.source, sizeof cupti.source, "cupti 13.%u", version / 100 % 100);
		return true;
	}
	/* CUDA 11.8 shares its number with 12.0. */
	if (version < CUPTI_12_0 || version > CUPTI_12_LAST || strstr(path, ".so.11"))
		return false;
	snprintf(cupti.source, sizeof cupti.source, "cupti 12.%s",
		 version <= CUPTI_12_8 ? minors[version - CUPTI_12_0] : "9");
	return true;
}

static bool bind_functions(bool quietly)
{
	const char *missing = NULL;
#define BIND(name) (cupti.name = (__typeof__(cupti.name))dlsym(handle, "cupti" #name))
#define REQUIRE(name) missing = BIND(name) ? missing : "cupti" #name;
	CUPTI_FUNCTIONS(REQUIRE)
	BIND(ActivityEnableRuntimeApi);
	BIND(ActivityEnableDriverApi);
	BIND(ActivityEnableAllSyncRecords);

	const char *path = search_path_of(handle);
	if (cupti.GetVersion && cupti.GetVersion(&cupti.version) == CUPTI_SUCCESS &&
	    !describe_version(path)) {
		if (!quietly)
			notices_warn(NOTICE_NO_GPU,
				     "GPU work is not traced: %s has CUPTI version %u, and "
				     "cutide " CUTIDE_VERSION
				     " reads only the records of CUDA 12 and 13",
				     path, cupti.version);
		return false;
	}
	if (missing || !cupti.version) {
		if (!quietly)
			notices_warn(NOTICE_NO_GPU, "GPU work is not traced: %s has no working %s",
				     path, missing ? missing : "cuptiGetVersion");
		return false;
	}
	return true;
}

static void search(bool only_12)
{
	if (handle)
		return;
	cutide_opening_begin();
	handle = search_process() ?: search_disk(only_12);
	cutide_opening_end();
}

bool library_load(bool quietly)
{
	static bool bound;
	search(false);
	if (!handle && !quietly)
		notices_warn(
			NOTICE_NO_GPU,
			"GPU work is not traced: found no libcupti of CUDA 12 or 13. Install the "
			"CUDA toolkit's CUPTI, or set CUDA_HOME to a toolkit that has it");
	bound = bound || (handle && bind_functions(quietly));
	return bound;
}

bool library_load_if_12(void)
{
	search(true);
	return handle && library_load(true) && cupti.version < CUPTI_13_0;
}

const char *library_error(CUptiResult result)
{
	const char *text = NULL;
	return cupti.GetResultString(result, &text) == CUPTI_SUCCESS && text ? text
									     : "unknown error";
}
