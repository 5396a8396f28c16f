/* One AMQP connection with one session: Proton's engine on a non-blocking socket. */
#ifndef CONNECTION_H
#define CONNECTION_H

#include "load.h"

#include <proton/connection_driver.h>
#include <proton/link.h>

typedef struct {
    int socket;
    pn_connection_driver_t driver;
    pn_session_t *session; /* NULL if it was never opened, and then the calls that end it do nothing */
} connection;

/* Connects to the loopback port. */
void connection_open(connection *c, int port, const char *name);

/* Attaches a link whose deliveries are unsettled. */
pn_link_t *connection_attach(connection *c, const char *address, direction way);

/* Returns the next event or NULL. An error from the broker or the transport ends the program. */
pn_event_t *connection_event(connection *c);

/* Writes what the socket will take, and returns what to wait for next. */
struct pollfd connection_flush(connection *c);

void connection_read(connection *c);

void connection_close(connection *c);

/* Reports whether the broker has answered our close, or it was never opened. */
bool connection_closed(const connection *c);

void connection_free(connection *c);

#endif
