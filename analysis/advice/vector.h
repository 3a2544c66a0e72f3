/* Growing arrays. GArray calls into GLib for each append, which costs more than a replay. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* All zero is empty. Free `at` with g_free(). */
#define VECTOR(type)                      \
	struct {                          \
		type *at;                 \
		uint32_t count, capacity; \
	}

/* The place of a new last element. */
#define PUSH(vector)                                                                \
	((vector).count == (vector).capacity                                        \
		 ? (void)((vector).capacity = 2 * (vector).capacity + 16,           \
			  (vector).at = g_realloc_n((vector).at, (vector).capacity, \
						    sizeof(*(vector).at)))          \
		 : (void)0,                                                         \
	 &(vector).at[(vector).count++])
