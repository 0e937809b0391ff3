import io
import pickle
import tracemalloc
import types
import warnings

import numpy as np
import pandas as pd

numbers = [at * 0.5 for at in range(100_000)]
array = np.array(numbers)
assert array.sum() == sum(numbers) and array.tolist() == numbers and np.float64(2) + 0.5 == 2.5
assert memoryview(array[::2]).strides == (16,) and (pickle.loads(pickle.dumps(array)) == array).all()

# A large temporary is reused, and a variable never is.
tracemalloc.start()
assert (array * 2 + array - 1)[-1] == 149_997.5 and tracemalloc.get_traced_memory()[1] < 1.5 * array.nbytes
tracemalloc.stop()
for _ in range(300):
    doubled = array * 2
    assert (doubled + 1)[2] == 3 and doubled[2] == 2


def grow():
    small = np.zeros(2)
    small.resize(4)
    return small.shape


assert grow() == (4,)

frame = pd.read_csv(io.StringIO("day,key,x\n2024-01-31,a,1\n2024-02-01,b,2\n2024-02-02,a,4\n"), parse_dates=["day"])
assert frame.groupby("key")["x"].sum().to_dict() == {"a": 5, "b": 2}
assert (frame["day"][0] + pd.Timedelta(days=1)).isoformat() == "2024-02-01T00:00:00"

# pandas tells chained assignment from the ordinary kind by reference counts, which hot code must keep.
holder = types.SimpleNamespace(frame=frame)


def assign(local):
    holder.frame["x"] = frame["y"] = local["x"] = 1
    with warnings.catch_warnings(record=True, action="always") as caught:
        local["x"][0] = 2
    return len(caught)


warnings.simplefilter("error")
assert {assign(frame.copy()) for _ in range(20_000)} == {1}
