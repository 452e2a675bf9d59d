/* SPDX-License-Identifier: GPL-2.0 */
/* Keep text from devices, files and users from being anything but text. */
#ifndef IOTALLY_ESCAPE_H
#define IOTALLY_ESCAPE_H

#include <stdbool.h>

/**
 * enum escape_style - where a text is going
 * @ESCAPE_TERMINAL: printable characters of the locale
 * @ESCAPE_UTF8: printable UTF-8, for a format that has its own quoting on top
 * @ESCAPE_XML: printable UTF-8, with entities for the characters of markup
 */
enum escape_style {
	ESCAPE_TERMINAL,
	ESCAPE_UTF8,
	ESCAPE_XML,
};

/* An allocated copy, with \xNN for each byte that the style does not allow. */
char *escape(const char *text, enum escape_style style);

bool locale_is_utf8(void);

#endif /* IOTALLY_ESCAPE_H */
