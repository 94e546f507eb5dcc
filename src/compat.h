/*
 * Every difference between the supported PostgreSQL versions.
 */
#ifndef TENURE_COMPAT_H
#define TENURE_COMPAT_H

#include "storage/latch.h"
#include "storage/proc.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#if PG_VERSION_NUM < 150001
#error "pg_tenure needs PostgreSQL 15.1 or later"
#endif

/* The library hides its symbols, which the server's headers expect only from 16 on. */
#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#else
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 170000
#define MyProcNumber (MyProc->pgprocno)
#define SESSION_WAIT_SET_OWNER TopMemoryContext
#define named_wait_event(name) PG_WAIT_EXTENSION
#else
#define HAVE_TRANSACTION_TIMEOUT
#define SESSION_WAIT_SET_OWNER NULL
#define named_wait_event(name) WaitEventExtensionNew(name)
#endif

#endif
