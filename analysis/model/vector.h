/* Growable arrays with an inline append. GArray's call for each append costs more than a replay. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* All zero is empty. Free `at` with g_free(). */
#define VECTOR(type)                      \
	struct {                          \
		type *at;                 \
		uint32_t count, capacity; \
	}

/* Appends an unset element, and gives its address. */
#define PUSH(vector)                                                                \
	((vector).count == (vector).capacity                                        \
		 ? (void)((vector).capacity = 2 * (vector).capacity + 16,           \
			  (vector).at = g_realloc_n((vector).at, (vector).capacity, \
						    sizeof(*(vector).at)))          \
		 : (void)0,                                                         \
	 &(vector).at[(vector).count++])
