/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as driver/block/busy.c needs, in a program of one thread. */
#ifndef KERNEL_SHIMS_H
#define KERNEL_SHIMS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

typedef uint16_t u16;
typedef uint64_t u64;
typedef int64_t s64;
#define atomic64_t s64
#define spinlock_t int

/* So that a number of jiffies is one of seconds. */
#undef HZ
#define HZ 1

#define ____cacheline_aligned_in_smp
#define likely(condition)	(condition)
#define min			MIN
#define max			MAX
#define spin_lock(lock)		((void)(lock))
#define spin_unlock(lock)	((void)(lock))
#define atomic64_read(word)	(*(word))
#define atomic64_try_cmpxchg_relaxed(word, old, new) \
	__atomic_compare_exchange_n(word, old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

static inline s64 sign_extend64(u64 value, int sign_bit)
{
	u64 sign = 1ULL << sign_bit;

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

#endif /* KERNEL_SHIMS_H */
