// SPDX-License-Identifier: GPL-2.0
/* The content coding gzip of HTTP, by zlib. */
#include <stdlib.h>
#include <zlib.h>

#include "metrics/http/gzip.h"
#include "util/message.h"

/* Added to the window's bits, this asks zlib for gzip's header and trailer. */
#define GZIP_WRAPPER	16

bool gzip_body(struct http_response *response)
{
	z_stream stream = { .next_in = (Bytef *)response->body, .avail_in = response->size };
	char *packed;
	bool done;

	if (stream.avail_in != response->size ||
	    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	stream.avail_out = deflateBound(&stream, response->size);
	packed = allocated(malloc(stream.avail_out));
	stream.next_out = (Bytef *)packed;
	done = deflate(&stream, Z_FINISH) == Z_STREAM_END;
	free(done ? response->body : packed);
	if (done) {
		response->body = packed;
		response->size = stream.total_out;
	}
	deflateEnd(&stream);
	return done;
}
