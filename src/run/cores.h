#ifndef EM_CORES_H
#define EM_CORES_H

/* The cores this process may use: its affinity mask, capped by its container's quota. */
int em_usable_cores(void);

#endif
