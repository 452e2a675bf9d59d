// SPDX-License-Identifier: GPL-2.0
#include "lib/base/base.h"

const char *iotally_version(void)
{
	return IOTALLY_VERSION;
}
