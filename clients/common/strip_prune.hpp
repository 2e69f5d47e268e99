#pragma once

#include <lacuna/lacuna.h>

namespace lacuna::clients {

// The clients' own statement of the rule, in place on the host: of each four along a row, an element stays unless two
// others beat it. NaN beats every number, a larger magnitude a smaller one, and in a tie the lower index wins.
void strip_prune(const lacuna_dense& view);

}  // namespace lacuna::clients
