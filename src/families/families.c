#include "families/families.h"

#include <string.h>

const em_family *em_find_family(const char *name)
{
#define ENTRY(family) {#family, em_##family},
    static const struct {
        const char *name;
        const em_family *(*get)(void);
    } families[] = {EM_EACH_FAMILY(ENTRY)};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (strcmp(families[i].name, name) == 0)
            return families[i].get();
    return NULL;
}
