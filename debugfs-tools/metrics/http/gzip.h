/* SPDX-License-Identifier: GPL-2.0 */
/* The content coding gzip of HTTP. */
#ifndef IOTALLY_GZIP_H
#define IOTALLY_GZIP_H

#include "metrics/http/http.h"

/* Replace the response's body by its compressed form. False if it stays as it was. */
bool gzip_body(struct http_response *response);

#endif /* IOTALLY_GZIP_H */
