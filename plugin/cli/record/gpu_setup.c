#include "plugin/cli/record/gpu_setup.h"

#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"

bool gpu_check_driver(int *cuda_version, GError **error)
{
	/* It stays loaded: the driver does not support being unloaded. */
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
	if (!driver)
		return FAIL(
			error,
			"NVIDIA's driver is not installed (%s). In a container, add `--gpus all`; "
			"on Debian, run:\n  sudo apt-get install nvidia-driver",
			dlerror());
	int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
	if (get_version && get_version(cuda_version) == 0)
		return true;
	return FAIL(error,
		    "libcuda.so.1 is not a working driver; if it is the toolkit's stub, take the "
		    "`stubs` folder out of LD_LIBRARY_PATH");
}

static bool check_device_file(const char *path, GError **error)
{
	struct stat status;
	if (access(path, R_OK | W_OK) == 0 || errno != EACCES || stat(path, &status) != 0)
		return true;
	const struct group *group = status.st_gid ? getgrgid(status.st_gid) : NULL;
	g_autofree char *fix = group ? g_strdup_printf("usermod -aG %s %s  # then log in again",
						       group->gr_name, g_get_user_name())
				     : g_strdup_printf("chmod a+rw %s", path);
	return FAIL(error, "you may not open %s. Run:\n  sudo %s", path, fix);
}

/* One GPU's own file may be withheld on purpose, so only those that all GPUs need are checked. */
bool gpu_check_permissions(GError **error)
{
	return check_device_file("/dev/nvidiactl", error) &&
	       check_device_file("/dev/nvidia-uvm", error) && check_device_file("/dev/dxg", error);
}

bool gpu_check_bridge(GError **error)
{
	g_autofree char *bridge = install_path(INSTALL_BRIDGE);
	if (!g_file_test(bridge, G_FILE_TEST_EXISTS))
		return FAIL(error,
			    "this cutide was built without a CUDA toolkit, so it lacks the bridge "
			    "(%s). "
			    "Install CUDA 12 or 13 with CUPTI, then run in cutide's source:\n"
			    "  ./run build",
			    bridge);
	if (install_load_in_child(INSTALL_BRIDGE))
		return true;
	g_autofree char *word = shell_word(bridge);
	return FAIL(
		error,
		"the bridge cannot be loaded. Build it again with `./run build`, or see what it "
		"lacks:\n  ldd %s",
		word);
}
