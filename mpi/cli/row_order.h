/* row_order.c has the calls of cli/processes.h that concern a partition. */
#ifndef KRAIT_MPI_CLI_ROW_ORDER_H
#define KRAIT_MPI_CLI_ROW_ORDER_H

/* Before MPI_Finalize. */
void forget_row_order(void);

#endif
