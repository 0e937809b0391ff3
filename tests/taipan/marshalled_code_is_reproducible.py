"""The bytes of compiled code do not depend on how many references it has, which differs between the tiers."""

import marshal

held_twice = [compile("a = 0", "module", "exec")] * 2
assert marshal.dumps(compile("a = 0", "module", "exec")) == marshal.dumps(held_twice[0])
