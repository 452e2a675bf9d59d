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

/*
 * An allocated copy, with \xNN for each byte that the style does not allow, and for a backslash
 * that would look like the start of such an escape. So two texts never look alike, and
 * systemd's \x2d stays as it is. A text must be escaped only once.
 */
char *escape(const char *text, enum escape_style style);

/* Allocated: the text that escape() makes this of, in any style but ESCAPE_XML. */
char *unescape(const char *text);

bool locale_is_utf8(void);

#endif /* IOTALLY_ESCAPE_H */
