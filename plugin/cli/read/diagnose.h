/* Says what a path is that no source component would read, and what to do about it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define KNOWN_FORMATS                                                                          \
	"cutide reads CTF folders (from `cutide record` or LTTng), PyTorch profiler JSON and " \
	"Nsight Systems SQLite exports"

/* For a file that is one step away from a trace, that step; else NULL. The caller owns it. */
char *diagnose_hint(const char *path);

/* A message for a file without a hint. The caller owns it. */
char *diagnose_unknown_file(const char *path);

/* Whether a file that no reader takes may be a packed, re-encoded or unwritten trace. */
bool diagnose_may_be_trace(const char *path);

/* Whether `folder` has a file `metadata` that is too short to be any. */
bool diagnose_truncated_metadata(const char *folder);

/* Fails if `folder` holds CTF streams or metadata: Babeltrace2 refused it, so it is damaged. */
bool diagnose_ctf_folder(const char *folder, GError **error);

/* Restates why src.ctf.fs failed on one trace's `folders`, by file. The caller owns the result. */
char *diagnose_ctf_failure(const GPtrArray *folders, const char *reason);
