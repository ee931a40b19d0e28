/* The default method for games, and the stages that it is made of. */
#ifndef EM_GAME_AUTO_H
#define EM_GAME_AUTO_H

#include "saddle/payoff.h"

em_status em_game_auto(em_game *game);
em_status em_game_on_simplices(em_game *game);

/* A stage works on the whole game or on a part of it, and the whole game's monitor pays. */
typedef struct {
    em_game *game;
    const em_game *whole;
    double gap;        /* stop when the game's bracket is this narrow */
    double max_passes; /* over this game */
} em_stage;

/* Restarted PDHG from the pair z, which becomes the last one. */
em_status em_game_pdhg(const em_stage *stage, double *z);

/* The same for a sparse game on two simplices. */
em_status em_game_balanced_pdhg(const em_stage *stage, double *z);

/* The simplex method on a dense tableau, for two simplices. It offers its last pair and writes it
 * to z. `nudge` is the size of a perturbation that breaks ties. */
em_status em_game_tableau(const em_stage *stage, double nudge, double *z);

/* For two simplices. Its memory is the square of the shorter side. */
em_status em_game_interior(const em_stage *stage);

/* Counts an iteration that read this many entries, and says whether the whole game wants to stop.
 */
bool em_stage_step(const em_stage *stage, double entries);

/* A monitor with the stage's limits. em_stage_pass counts a pass in it too, and says whether either
 * wants to stop. */
em_monitor em_stage_monitor(const em_stage *stage);
bool em_stage_pass(const em_stage *stage, em_monitor *progress);

#endif
