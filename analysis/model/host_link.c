#include "analysis/model/host_link.h"

#include <string.h>

/* With 16 lanes. */
#define PCIE_3 15.75
#define PCIE_4 31.5
#define PCIE_5 PCIE_5_BYTES_PER_NS
#define NVLINK_C2C 450.0

/* Patterns for whole words of a card's name. The first that matches decides. */
static const struct {
	const char *words;
	double bytes_per_ns;
} cards[] = {
	{ "GH200*|GB200*|GB300*", NVLINK_C2C },
	/* These have 8 lanes. */
	{ "A2|RTX 3050|RTX 4050|RTX 4060|RTX 2000 Ada", PCIE_4 / 2 },
	{ "RTX 5050|RTX 5060", PCIE_5 / 2 },
	{ "T4|T4G|T?00|T1?00|T2000|V100*|P100*|P40|P4|M40|M60|K40*|K80|GTX|TITAN|Quadro|RTX 20?0",
	  PCIE_3 },
	{ "A100*|A800*|A10|A10G|A16|A30|A40|L2|L4|L20|L40|L40S|Ada|RTX A*|RTX 30?0|RTX 40?0",
	  PCIE_4 },
	{ "MI50*|MI60*|MI100|MI210|RX 6???|RX 7???", PCIE_4 },
	{ "H100*|H200*|H800*|H20|B100|B200|RTX 50?0|MI300X|MI325X|MI350X|MI355X", PCIE_5 },
};

/* Whether a pattern matches as many of the name's words as it has, anywhere in the name. */
static bool has_words(char **name, const char *pattern)
{
	g_auto(GStrv) words = g_strsplit(pattern, " ", 0);
	for (; *name; name++) {
		size_t i = 0;
		while (words[i] && name[i] && g_pattern_match_simple(words[i], name[i]))
			i++;
		if (!words[i])
			return true;
	}
	return false;
}

double fastest_link_bytes_per_ns(const struct device *device)
{
	g_auto(GStrv) name = g_strsplit_set(device->name ?: "", " -", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(cards); i++) {
		g_auto(GStrv) patterns = g_strsplit(cards[i].words, "|", 0);
		for (char **pattern = patterns; *pattern; pattern++)
			if (has_words(name, *pattern))
				return cards[i].bytes_per_ns;
	}
	/* AMD's architectures are numbered from 9. */
	if (device->compute_major > 0 && device->compute_major <= 8)
		return device->compute_major == 8 ? PCIE_4 : PCIE_3;
	return 0;
}
