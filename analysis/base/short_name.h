/* Shortening of C++ kernel names for display. */
#pragma once

/* A demangled name without its return type, namespaces and parameters. The caller frees it. */
char *short_name(const char *name);
