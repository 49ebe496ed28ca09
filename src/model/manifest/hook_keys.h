/* The keys that name the studio's own services. */
#pragma once

#include "model/manifest/field.h"

bool hooks_key_read(struct reading *reading, struct field field);
/* `login.hook` */
bool login_hook_key_read(struct reading *reading, struct field field);

/* An http or https address that holds no password. */
bool url_read(struct reading *reading, struct field field, const char **url);
