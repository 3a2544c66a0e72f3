/*
 * Both a program and a library. Each prints what dlsym() finds for it, which the preloaded call
 * gate must not change. The program loads the library that it is given, with RTLD_LOCAL.
 */
#include <dlfcn.h>
#include <stdio.h>

__attribute__((visibility("default"))) void look_up(void);

static void print(void *handle, const char *name)
{
	dlerror();
	void *address = dlsym(handle, name);
	Dl_info found = { .dli_fname = dlerror() ? "an error" : "nothing" };
	if (address)
		dladdr(address, &found);
	printf("%s: %s\n", name, found.dli_fname);
}

void look_up(void)
{
	print(RTLD_DEFAULT, "look_up");
	print(RTLD_NEXT, "look_up");
	print(RTLD_NEXT, "puts");
	print(RTLD_DEFAULT, "cuInit");
	print(RTLD_NEXT, "cuInit");
	print(dlopen(NULL, RTLD_NOW), "cuLaunchKernel");
	print(dlopen("libm.so.6", RTLD_NOW), "cuLaunchKernel");
	print(RTLD_DEFAULT, "cuserid");
}

int main(int argc, char **argv)
{
	look_up();
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
	if (library)
		((void (*)(void))dlsym(library, "look_up"))();
	return !library;
}
