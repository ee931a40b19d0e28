#include "run/network.h"

#include <mpi.h>

enum { TAG = 0, PIECE_BYTES = 1 << 30 };

static bool start(int *rank, int *size)
{
    int threads = MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
    return threads >= MPI_THREAD_SERIALIZED;
}

static void send(int to, const void *bytes, int size)
{
    MPI_Send(bytes, size, MPI_BYTE, to, TAG, MPI_COMM_WORLD);
}

static bool peek(int *from, int *size)
{
    int waits = 0;
    MPI_Status status;
    /* The first probe may only bring the message in. */
    for (int probe = 0; probe < 2 && !waits; probe++)
        MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &waits, &status);
    if (waits) {
        *from = status.MPI_SOURCE;
        MPI_Get_count(&status, MPI_BYTE, size);
    }
    return waits;
}

static void receive(int from, void *bytes, int size)
{
    MPI_Recv(bytes, size, MPI_BYTE, from, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void broadcast(char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        int piece = size - done < PIECE_BYTES ? (int)(size - done) : PIECE_BYTES;
        MPI_Bcast(bytes + done, piece, MPI_BYTE, 0, MPI_COMM_WORLD);
    }
}

static void finish(int status)
{
    if (status != 0)
        MPI_Abort(MPI_COMM_WORLD, status);
    MPI_Finalize();
}

__attribute__((visibility("default")))
const em_network EM_NETWORK_SYMBOL = {start, send, peek, receive, broadcast, finish};
