#include "tracepoints/cupti/search.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tracepoints/cupti/driver.h"

#define OLDEST_MAJOR 12
#define NEWEST_MAJOR 13
#define MAX_PACKAGE_FOLDERS 4

/* What the loaded libraries tell about where CUPTI is. */
struct hints {
	char cupti[PATH_MAX];
	char runtime_folder[PATH_MAX];
	int runtime_major;
	char package_folders[MAX_PACKAGE_FOLDERS][PATH_MAX]; /* Python's, such as site-packages */
};

static void note_package_folder(struct hints *hints, const char *path)
{
	const char *mark = strstr(path, "-packages/");
	/* pip's CUDA libraries lie below nvidia/ wherever they were installed. */
	const char *end = mark ? strchr(mark, '/') : strstr(path, "/nvidia/");
	if (!end)
		return;
	char folder[PATH_MAX];
	snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
	for (int i = 0; i < MAX_PACKAGE_FOLDERS; i++) {
		if (!hints->package_folders[i][0])
			memcpy(hints->package_folders[i], folder, sizeof folder);
		if (strcmp(hints->package_folders[i], folder) == 0)
			return;
	}
}

static int note_library(struct dl_phdr_info *library, size_t size, void *data)
{
	(void)size;
	struct hints *hints = data;
	const char *path = library->dlpi_name;
	const char *name = basename(path);
	const char *version = strstr(name, ".so.");
	/* Wheels rename the libraries that they bundle, as in libcupti-1a2b3c.so.12. */
	if (strstr(name, "libcupti.") == name || (strstr(name, "libcupti-") == name && version))
		snprintf(hints->cupti, sizeof hints->cupti, "%s", path);
	if (strstr(name, "libcudart") == name && version) {
		snprintf(hints->runtime_folder, PATH_MAX, "%.*s", (int)(name - path), path);
		hints->runtime_major = (int)strtol(version + strlen(".so."), NULL, 10);
	}
	note_package_folder(hints, path);
	return 0;
}

/* The caller frees them. They are too large for the stack of a thread that is not ours. */
static struct hints *gather_hints(void)
{
	struct hints *hints = calloc(1, sizeof *hints);
	if (hints)
		dl_iterate_phdr(note_library, hints);
	return hints;
}

/* While `only_oldest`, this stands for a library of another major, which is left unloaded. */
static char unloaded;
static bool only_oldest;

static void *open_below(const char *root, const char *folder, int major)
{
	char path[PATH_MAX];
	if (!root || !root[0] ||
	    snprintf(path, sizeof path, "%s/%slibcupti.so.%d", root, folder, major) >= PATH_MAX)
		return NULL;
	if (only_oldest && major != OLDEST_MAJOR)
		return access(path, R_OK) == 0 ? &unloaded : NULL;
	return dlopen(path, RTLD_LAZY);
}

static void *open_in_toolkit(const char *root, int major)
{
	static const char *const folders[] = { "lib64/", "extras/CUPTI/lib64/", "lib/" };
	void *handle = NULL;
	for (size_t i = 0; !handle && i < sizeof folders / sizeof *folders; i++)
		handle = open_below(root, folders[i], major);
	return handle;
}

static void *open_in_python(const struct hints *hints, int major)
{
	const char *folder = major == 12 ? "nvidia/cuda_cupti/lib/" : "nvidia/cu13/lib/";
	void *handle = NULL;
	for (int i = 0; !handle && i < MAX_PACKAGE_FOLDERS; i++)
		handle = open_below(hints->package_folders[i], folder, major);
	return handle;
}

/* `folders` are joined by colons, and may be NULL. */
static void *open_in_any(const char *folders, int major)
{
	char *copy = folders ? strdup(folders) : NULL, *rest = copy;
	void *handle = NULL;
	while (!handle && rest)
		handle = open_below(strsep(&rest, ":"), "", major);
	free(copy);
	return handle;
}

static void *open_installed(const struct hints *hints, int major)
{
	char soname[32];
	snprintf(soname, sizeof soname, "libcupti.so.%d", major);
	void *handle = open_below(hints->runtime_folder, "", major);
	handle = handle ?: open_in_any(secure_getenv("CUTIDE_CUPTI_PATH"), major);
	handle = handle ?: open_in_toolkit(secure_getenv("CUDA_HOME"), major);
	handle = handle ?: open_in_toolkit(secure_getenv("CUDA_PATH"), major);
	/* The library path cannot be searched without loading, so the runtime has to tell. */
	if (!only_oldest || major == OLDEST_MAJOR)
		handle = handle ?: dlopen(soname, RTLD_LAZY);
	else if (major == hints->runtime_major)
		handle = handle ?: &unloaded;
	handle = handle ?: open_in_toolkit("/usr/local/cuda", major);
	return handle ?: open_in_toolkit(CUTIDE_BUILD_TOOLKIT, major);
}

void *search_process(void)
{
	struct hints *hints = gather_hints();
	void *handle =
		hints && hints->cupti[0] ? dlopen(hints->cupti, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	free(hints);
	return handle;
}

void *search_disk(bool only_12)
{
	only_oldest = only_12;
	struct hints *hints = gather_hints();
	if (!hints)
		return NULL;

	/* The runtime's own major first. A CUPTI newer than the driver cannot work. */
	int newest = driver_major() == OLDEST_MAJOR ? OLDEST_MAJOR : NEWEST_MAJOR;
	int first = hints->runtime_major == OLDEST_MAJOR ? OLDEST_MAJOR : newest;
	int second = first == newest ? OLDEST_MAJOR : newest;
	void *handle = open_in_python(hints, first);
	handle = handle ?: open_in_python(hints, second);
	handle = handle ?: open_installed(hints, first);
	handle = handle ?: open_installed(hints, second);
	free(hints);
	return handle == &unloaded ? NULL : handle;
}

const char *search_path_of(void *handle)
{
	struct link_map *library = NULL;
	return dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0 ? library->l_name : "libcupti";
}
