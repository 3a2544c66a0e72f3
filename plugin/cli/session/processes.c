#include "plugin/cli/session/processes.h"

#include <stdlib.h>
#include <string.h>

#define BRIDGE_THREAD "cutide-flush"

static char *read_file(pid_t pid, const char *name, gsize *length)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text = NULL;
	g_file_get_contents(path, &text, length, NULL);
	return text;
}

char *process_status(pid_t pid, const char *field, bool last)
{
	g_autofree char *status = read_file(pid, "status", NULL);
	g_autofree char *text = status ? g_strconcat("\n", status, NULL) : NULL;
	g_autofree char *key = g_strdup_printf("\n%s:\t", field);
	char *value = text ? strstr(text, key) : NULL;
	if (!value)
		return NULL;
	value += strlen(key);
	value[strcspn(value, last ? "\n" : "\t\n")] = '\0';
	const char *tab = strrchr(value, '\t');
	return g_strdup(tab ? tab + 1 : value);
}

bool process_is_alive(pid_t pid)
{
	/* A process whose main thread has ended looks like a zombie, but may have others. */
	g_autofree char *state = process_status(pid, "State", false);
	g_autofree char *threads = process_status(pid, "Threads", false);
	return state && (!strchr("ZX", *state) || (threads && strtol(threads, NULL, 10) > 1));
}

GHashTable *processes_below(pid_t root)
{
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
	g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
	for (const char *name; all && (name = g_dir_read_name(all));) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);
		g_autofree char *parent = pid > 0 ? process_status(pid, "PPid", false) : NULL;
		if (parent)
			g_hash_table_insert(parents, GINT_TO_POINTER(pid),
					    GINT_TO_POINTER(strtol(parent, NULL, 10)));
	}
	GHashTable *tree = g_hash_table_new(NULL, NULL);
	g_hash_table_add(tree, GINT_TO_POINTER(root));
	for (bool grew = true; grew;) {
		grew = false;
		GHashTableIter each;
		g_hash_table_iter_init(&each, parents);
		for (void *pid, *parent; g_hash_table_iter_next(&each, &pid, &parent);)
			grew |= g_hash_table_contains(tree, parent) && g_hash_table_add(tree, pid);
	}
	return tree;
}

bool process_has_thread(pid_t pid, const char *wanted)
{
	g_autofree char *line = g_strconcat(wanted, "\n", NULL);
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
	for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
		g_autofree char *file = g_strdup_printf("task/%s/comm", thread);
		g_autofree char *name = read_file(pid, file, NULL);
		if (g_strcmp0(name, line) == 0)
			return true;
	}
	return false;
}

bool process_has_bridge(pid_t pid)
{
	return process_has_thread(pid, BRIDGE_THREAD);
}

GHashTable *processes_with_bridge(GHashTable *pids)
{
	GHashTable *found = g_hash_table_new(NULL, NULL);
	GHashTableIter each;
	g_hash_table_iter_init(&each, pids);
	for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);) {
		if (!process_has_bridge(GPOINTER_TO_INT(pid)))
			continue;
		g_autofree char *own = process_status(GPOINTER_TO_INT(pid), "NSpid", true);
		g_hash_table_insert(found, own ? GINT_TO_POINTER(strtol(own, NULL, 10)) : pid, pid);
	}
	return found;
}

bool process_maps(pid_t pid, const char *name)
{
	g_autofree char *maps = read_file(pid, "maps", NULL);
	return maps && strstr(maps, name);
}

GStrv process_environment(pid_t pid)
{
	gsize length = 0;
	g_autofree char *text = read_file(pid, "environ", &length);
	if (!text)
		return NULL;
	g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
	for (gsize at = 0; at < length; at += strlen(text + at) + 1)
		g_strv_builder_add(settings, text + at);
	return g_strv_builder_end(settings);
}
