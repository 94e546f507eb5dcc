/*
 * Finding the current database's store.
 */
#ifndef TENURE_REGISTRY_H
#define TENURE_REGISTRY_H

#include "store/store.h"

#define TENURE_SCHEMA "tenure"

extern void registry_init(void);
extern void registry_attach(void);
extern bool registry_store_is_current(void);
extern bool registry_store_is_loaded(void);
extern void registry_sweep(void);

#endif
