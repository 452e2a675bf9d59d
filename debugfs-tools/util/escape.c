// SPDX-License-Identifier: GPL-2.0
/* Keep text from devices, files and users from being anything but text. */
#include <langinfo.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/escape.h"
#include "util/message.h"

bool locale_is_utf8(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

/* Controls, surrogates, what reorders or breaks a line, and what XML forbids. */
static bool is_printable(uint32_t code)
{
	return code >= 0xa0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) &&
	       (code < 0x2028 || code > 0x202e) && (code < 0x2066 || code > 0x2069) &&
	       code != 0xfffe && code != 0xffff;
}

/* The length of a printable non-ASCII character, or 0. JSON is UTF-8 in any locale. */
static int utf8_length(const unsigned char *text)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	int length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t code = *text & (0x7f >> length);

	if (*text < 0xc0 || *text >= 0xf8)
		return 0;
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= least[length] && is_printable(code) ? length : 0;
}

char *escape(const char *text, enum escape_style style)
{
	char *safe = allocated(malloc(strlen(text) * strlen("&#00;") + 1)), *out = safe;
	bool utf8 = style != ESCAPE_TERMINAL || locale_is_utf8();
	const unsigned char *in = (const unsigned char *)text;

	while (*in) {
		int length = utf8 ? utf8_length(in) : 0;

		if (length) {
			out = mempcpy(out, in, length);
			in += length;
		} else if (*in < ' ' || *in > '~') {
			out += sprintf(out, "\\x%02x", *in++);
		} else if (style == ESCAPE_XML && strchr("<>&\"'", *in)) {
			out += sprintf(out, "&#%d;", *in++);
		} else {
			*out++ = *in++;
		}
	}
	*out = '\0';
	return safe;
}
