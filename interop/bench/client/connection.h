/* One AMQP connection with one link: Proton's engine on a non-blocking socket. */
#ifndef CONNECTION_H
#define CONNECTION_H

#include "load.h"

#include <proton/connection_driver.h>
#include <proton/link.h>

typedef struct {
    int socket;
    pn_connection_driver_t driver;
    pn_link_t *link;
} connection;

/* Connects to the loopback port and attaches a link whose deliveries are unsettled. */
void connection_open(connection *c, int port, const char *address, direction way);

/* Returns the next event or NULL. An error from the broker or the transport ends the program. */
pn_event_t *connection_event(connection *c);

/* Writes what the socket will take, and returns what to wait for next. */
struct pollfd connection_flush(connection *c);

void connection_read(connection *c);

/* Reports whether the broker has answered our close. */
bool connection_closed(const connection *c);

void connection_free(connection *c);

#endif
