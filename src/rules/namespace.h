/*
 * Defining namespaces, and dropping what is in them.
 */
#ifndef TENURE_NAMESPACE_H
#define TENURE_NAMESPACE_H

#include "rules/step.h"

#define DEFAULT_NAMESPACE "default"
#define DEFAULT_MAX_TTL USECS_PER_DAY

/* Changes a private copy of a definition. It may raise an error. */
typedef void (*NamespaceEditor)(NamespaceDef *def, void *state);

extern Namespace *namespace_find(Bytes name, NamespaceDef *def);
extern void namespace_install(int slot, const NamespaceDef *def);
extern void namespace_create(const NamespaceDef *model);
extern void namespace_alter(Call *call, NamespaceEditor edit, void *state);
extern void namespace_drop(Call *call);
extern void namespaces_reset(void);

#endif
