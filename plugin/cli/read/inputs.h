/*
 * The input traces of a command: found below the paths that a user names, each with the Babeltrace2
 * source component that can read it.
 */
#pragma once

#include <stdbool.h>

#include "plugin/cli/read/plugins.h"

/* One source component: for files to import, or for the folders of one CTF trace. */
struct source {
	const bt_component_class_source *reader; /* weak: the plugins own it */
	char *group;	   /* owned; its paths share a component. May be NULL */
	GPtrArray *paths;  /* owned, as are the strings */
	GPtrArray *unread; /* owned paths of unreadable files that seem to belong here; or NULL */
	GArray *notes;	   /* owned `struct note` on what else is missing; or NULL */
	bt_value *begins; /* owned; NULL, or by port name the ns before which events are left out */
};

/* An empty list of sources, which the caller owns; and a new one at its end, without paths. */
GPtrArray *sources_new(void);
struct source *source_add(GPtrArray *sources, const bt_component_class_source *reader,
			  const char *group);

/* The parameters of its component. The caller owns them. */
bt_value *source_params(const struct source *source);

typedef struct inputs {
	GPtrArray *plugins; /* owned; see plugins_load() */
	GPtrArray *sources; /* owned `struct source *`; never empty */
} Inputs;

/*
 * Finds the traces at and below `paths` (NULL-terminated), each once however often it is named.
 * Fails if a path leads to none. The caller owns the result.
 */
struct inputs *inputs_find(const char *const *paths, GError **error);

void inputs_free(struct inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

/* Refuses, as wrong usage, an output path that is one of the traces or lies inside one. */
bool inputs_check_output(const struct inputs *inputs, const char *output, GError **error);
