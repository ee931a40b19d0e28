/* Runs gnuplot once, with a script on its standard input. */
#ifndef EM_GNUPLOT_H
#define EM_GNUPLOT_H

#include "io/file.h"

/* `output` is what it wrote, in scratch memory. With `persist` a window outlives the call. If
 * gnuplot fails, the message is its own. */
em_status em_gnuplot(em_context *ctx, em_bytes script, bool persist, em_bytes *output);

#endif
