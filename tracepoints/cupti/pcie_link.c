#include "tracepoints/cupti/pcie_link.h"

#include <dlfcn.h>
#include <stdio.h>

#include "tracepoints/preload/opening.h"

/* For each PCIe generation: its signalling rate, and the share of the bits that carry data. */
static const struct {
	uint64_t megatransfers, data_bits, coded_bits;
} generations[] = {
	{ 2500, 8, 10 },     { 5000, 8, 10 },	  { 8000, 128, 130 },	{ 16000, 128, 130 },
	{ 32000, 128, 130 }, { 64000, 242, 256 }, { 128000, 242, 256 },
};

static bool ask_nvml(const char *bus_id, unsigned *generation, unsigned *width)
{
	cutide_opening_begin();
	/* It stays loaded: the program may be using it too. */
	void *nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
	cutide_opening_end();
	if (!nvml)
		return false;
	/* Each returns 0 if it succeeds. */
	int (*init)(void) = dlsym(nvml, "nvmlInit_v2");
	int (*find)(const char *, void **) = dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2");
	/* These two give the best that the card and its slot can do together. */
	int (*get_generation)(void *, unsigned *) =
		dlsym(nvml, "nvmlDeviceGetMaxPcieLinkGeneration");
	int (*get_width)(void *, unsigned *) = dlsym(nvml, "nvmlDeviceGetMaxPcieLinkWidth");
	int (*shut_down)(void) = dlsym(nvml, "nvmlShutdown");
	if (!init || !find || !get_generation || !get_width || !shut_down || init() != 0)
		return false;

	void *device = NULL;
	bool known = find(bus_id, &device) == 0 && get_generation(device, generation) == 0 &&
		     get_width(device, width) == 0;
	shut_down();
	return known;
}

void pcie_link_describe(const char *bus_id, struct device_info *device)
{
	unsigned generation = 0, width = 0;
	if (!ask_nvml(bus_id, &generation, &width) || !generation || !width)
		return;
	snprintf(device->link, sizeof device->link, "PCIe %u.0 x%u", generation, width);
	if (generation > sizeof generations / sizeof *generations)
		return;
	const __typeof__(*generations) *rate = &generations[generation - 1];
	device->fields.link_bytes_per_s =
		rate->megatransfers * 1000000 * width * rate->data_bits / rate->coded_bits / 8;
}
