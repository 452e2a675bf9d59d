/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels for probes. */
#ifndef IOTALLY_COMPAT_PROBE_H
#define IOTALLY_COMPAT_PROBE_H

#include <linux/kprobes.h>
#include <linux/rcupdate.h>

#include "compat/features.h"

/* Around the body of a probe, which needs preemption off. Older kernels call it so. */
#ifdef IOTALLY_HAVE_ATOMIC_PROBES
#define iotally_probe_enter()	lockdep_assert_preemption_disabled()
#define iotally_probe_exit()	do { } while (0)
#else
#define iotally_probe_enter()	rcu_read_lock_sched()
#define iotally_probe_exit()	rcu_read_unlock_sched()
#endif

/* A kprobe is of use only where its handler can read the function's arguments. */
#if defined(CONFIG_KPROBES) && defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API)
#define iotally_kprobe_register(kprobe)	register_kprobe(kprobe)
#ifdef CONFIG_S390
/* Its regs_get_kernel_argument() calls what modules cannot. The first five are in r2 to r6. */
#define iotally_kprobe_arg(regs, n)	((regs)->gprs[2 + (n) + BUILD_BUG_ON_ZERO((n) >= 5)])
#else
#define iotally_kprobe_arg(regs, n)	regs_get_kernel_argument(regs, n)
#endif
#else
#define iotally_kprobe_register(kprobe)	(-EOPNOTSUPP)
#define iotally_kprobe_arg(regs, n)	0UL
#endif

#endif /* IOTALLY_COMPAT_PROBE_H */
