/*
 * Telling a namespace's channel of its leases.
 */
#ifndef TENURE_NOTIFY_H
#define TENURE_NOTIFY_H

extern void notify_take_events(void);
extern void notify_send_events(void);

#endif
