/* The files of this folder that add functions to ermine.core, each through em_bind_NAME. */
EM_TOPIC(array)
EM_TOPIC(errors)
EM_TOPIC(codec)
EM_TOPIC(workers)
EM_TOPIC(machine)
EM_TOPIC(files)
EM_TOPIC(sparse)
EM_TOPIC(rng)
