/* Where a build's symbolic links lead. */
#pragma once

#include "files/index.h"

/* Follows every link of a sorted index as the kernel would, through other links too, and makes
 * ENTRY_OUTER_LINK of each that leaves the build. A link that loops leads nowhere, so not out. */
bool links_mark_outer(struct index *index, struct error *err);

/* Fails if an ENTRY_LINK leaves the build. */
bool links_check(const struct index *index, struct error *err);
