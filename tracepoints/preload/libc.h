/*
 * The preloaded library enters programs that have another C library than it was built with, as in a
 * container. So it binds to no version of a symbol, and runs without these, which glibc kept in a
 * library of their own before 2.34.
 */
#pragma once

#include <dlfcn.h>

#pragma weak dladdr
#pragma weak dlopen
#pragma weak dlsym

#define EXPORT __attribute__((visibility("default")))
