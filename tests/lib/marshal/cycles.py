"""A tuple may contain itself by way of a list or a dict, and cannot be hashed until it is whole."""

import marshal

outer = ([], {}, "end")
outer[0].append((outer,))
outer[1]["self"] = outer
copy = marshal.loads(marshal.dumps(outer))
assert copy[0][0][0] is copy and copy[1]["self"] is copy and copy[2] == "end"

shared = ("shared", [1])
first, second = marshal.loads(marshal.dumps([shared, shared]))
assert first is second
