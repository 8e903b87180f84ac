/* Which file of an archive is which. The SuiteSparse Matrix Collection has NAME/NAME.mtx, its
   right-hand sides in NAME/NAME_b.mtx, and companions such as NAME/NAME_x.mtx. */
#ifndef KRAIT_LINALG_FILES_ARCHIVE_MEMBERS_H
#define KRAIT_LINALG_FILES_ARCHIVE_MEMBERS_H

#include <stdbool.h>

typedef enum kr_member_role { KR_ROLE_OTHER, KR_ROLE_MATRIX, KR_ROLE_RHS } kr_member_role;

kr_member_role kr_role_of(const char *path);
bool kr_is_rhs_of(const char *rhs_path, const char *matrix_path);

#endif
