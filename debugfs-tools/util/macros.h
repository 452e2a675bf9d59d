/* SPDX-License-Identifier: GPL-2.0 */
/* Macros that the kernel has and the C library lacks. */
#ifndef IOTALLY_MACROS_H
#define IOTALLY_MACROS_H

#define __printf(text, first)	__attribute__((__format__(printf, text, first)))
#define __noreturn		__attribute__((__noreturn__))
#define __maybe_unused		__attribute__((__unused__))

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

#endif /* IOTALLY_MACROS_H */
