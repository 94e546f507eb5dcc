/*
 * The worker's connection to its database.
 */
#ifndef TENURE_SESSION_H
#define TENURE_SESSION_H

extern void session_connect(Oid database);
extern void session_follow_owner(void);
extern bool session_is_in_the_way(void);

#endif
