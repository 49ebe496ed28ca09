/* What the command line says, and leaves unsaid, about addresses. */
#pragma once

#include "base/arena.h"
#include "net/url.h"

bool address_is_every(const struct endpoint *listen);

/* The URL at which this machine reaches what listens at `listen`, on `port`. */
const char *address_local_url(struct arena *arena, const struct endpoint *listen, uint16_t port);

/* The IPv4 address by which others most likely reach this machine, or NULL. Sends nothing. */
const char *address_of_machine(struct arena *arena);

/* Warns if the token would cross a network to that URL in plain text. */
void address_warn_if_exposed(const char *url, const char *token);

/* "A-B", or one port. */
bool port_range_parse(const char *text, uint16_t *first, uint16_t *last, struct error *err);
