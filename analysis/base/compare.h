/* A three-way comparison, for sorting. */
#pragma once

/* -1, 0 or 1, as comparison functions return. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
