# The MPI module is built when Open MPI is installed. The executable loads it only under mpirun.
MPI_INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ompi-c 2>/dev/null))
MPI_MODULE := $(if $(MPI_INCLUDES),$(BUILD)/ermine-mpi.so)

all: $(MPI_MODULE)

$(BUILD)/ermine-mpi.so lint-c/src/run/network.mpi.c: private INCLUDES += $(MPI_INCLUDES)
$(BUILD)/ermine-mpi.so: src/run/network.mpi.c src/run/network.h
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(LDFLAGS) -shared -o $@ $< $(shell pkg-config --libs ompi-c)
