/* SPDX-License-Identifier: GPL-2.0 */
/* Listening sockets. Every failure is fatal. */
#ifndef IOTALLY_LISTEN_H
#define IOTALLY_LISTEN_H

/*
 * Listen on "HOST:PORT", "[IPV6]:PORT", ":PORT" for every address, or "PORT"
 * for the loopback address. Port 0 is any free one.
 */
int listen_on(const char *address);

/* Where a socket listens, as an allocated "HOST:PORT". */
char *listen_address(int fd);

#endif /* IOTALLY_LISTEN_H */
