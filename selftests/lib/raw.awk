# SPDX-License-Identifier: GPL-2.0
# After device.awk: print the device's values as NAME=VALUE.

END {
	for (field in raw)
		print field "=" raw[field]
}
