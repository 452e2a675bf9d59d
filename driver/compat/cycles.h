/* SPDX-License-Identifier: GPL-2.0 */
/* A counter that is cheap to read, its rate, and whether it keeps that. */
#ifndef IOTALLY_COMPAT_CYCLES_H
#define IOTALLY_COMPAT_CYCLES_H

#include <linux/timex.h>

#if defined(CONFIG_X86)
#define iotally_cycles()	rdtsc()
#define iotally_cycles_khz()	tsc_khz
#define iotally_cycles_steady()	(!check_tsc_unstable())
#elif defined(CONFIG_ARM64)
#define iotally_cycles()	get_cycles()
#define iotally_cycles_khz()	(arch_timer_get_cntfrq() / 1000)
#define iotally_cycles_steady()	true
#else
#define iotally_cycles()	0ULL
#define iotally_cycles_khz()	0
#define iotally_cycles_steady()	false
#endif

#endif /* IOTALLY_COMPAT_CYCLES_H */
