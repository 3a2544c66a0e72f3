#include "analysis/order/scopes.h"

#include "analysis/base/pair_table.h"

struct scopes {
	GArray *all;
	GHashTable *children[RANGE_KIND_COUNT]; /* parent << 32 | name -> index */
};

struct scopes *scopes_new(void)
{
	struct scopes *scopes = g_new0(struct scopes, 1);
	scopes->all = g_array_new(false, true, sizeof(struct scope));
	g_array_set_size(scopes->all, 1);
	for (int kind = 0; kind < RANGE_KIND_COUNT; kind++)
		scopes->children[kind] = pair_table_new(NULL);
	return scopes;
}

void scopes_free(struct scopes *scopes)
{
	g_array_unref(scopes->all);
	for (int kind = 0; kind < RANGE_KIND_COUNT; kind++)
		g_hash_table_unref(scopes->children[kind]);
	g_free(scopes);
}

uint32_t scopes_count(const struct scopes *scopes)
{
	return scopes->all->len;
}

struct scope scopes_get(const struct scopes *scopes, uint32_t index)
{
	return g_array_index(scopes->all, struct scope, index);
}

static bool holds(const struct scopes *scopes, uint32_t index, uint32_t name, enum range_kind kind)
{
	for (; index; index = scopes_get(scopes, index).parent)
		if (scopes_get(scopes, index).name == name &&
		    scopes_get(scopes, index).kind == kind)
			return true;
	return false;
}

static uint32_t get_or_add(struct scopes *scopes, uint32_t parent, uint32_t name,
			   enum range_kind kind)
{
	uint32_t index =
		GPOINTER_TO_UINT(g_hash_table_lookup(scopes->children[kind], pair(parent, name)));
	if (index || scopes->all->len == MAX_SCOPES)
		return index ?: parent;
	index = scopes->all->len;
	struct scope scope = { parent, name, kind };
	g_array_append_val(scopes->all, scope);
	g_hash_table_insert(scopes->children[kind], pair(parent, name), GUINT_TO_POINTER(index));
	return index;
}

/* The same path with an operator that it holds moved to its end. */
static uint32_t move_inside(struct scopes *scopes, uint32_t path, uint32_t name)
{
	g_autoptr(GArray) inner = g_array_new(false, false, sizeof(struct scope));
	struct scope scope = scopes_get(scopes, path);
	for (; scope.name != name || scope.kind != RANGE_OPERATOR;
	     scope = scopes_get(scopes, scope.parent))
		g_array_prepend_val(inner, scope);
	if (scopes->all->len + inner->len >= MAX_SCOPES)
		return path;
	g_array_append_val(inner, scope);
	uint32_t moved = scope.parent;
	for (guint i = 0; i < inner->len; i++) {
		scope = g_array_index(inner, struct scope, i);
		moved = get_or_add(scopes, moved, scope.name, scope.kind);
	}
	g_hash_table_insert(scopes->children[RANGE_OPERATOR], pair(path, name),
			    GUINT_TO_POINTER(moved));
	return moved;
}

uint32_t scopes_enter(struct scopes *scopes, uint32_t parent, uint32_t name, enum range_kind kind)
{
	uint32_t index =
		GPOINTER_TO_UINT(g_hash_table_lookup(scopes->children[kind], pair(parent, name)));
	if (index)
		return index;
	if (!holds(scopes, parent, name, kind))
		return get_or_add(scopes, parent, name, kind);
	return kind == RANGE_OPERATOR ? move_inside(scopes, parent, name) : parent;
}

bool scopes_contain(const struct scopes *scopes, uint32_t index, uint32_t name)
{
	while (index && scopes_get(scopes, index).name != name)
		index = scopes_get(scopes, index).parent;
	return index != 0;
}
