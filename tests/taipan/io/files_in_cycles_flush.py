# The collector finalises in no set order, but no layer of a file closes before the one above has flushed.
import gc
import warnings

warnings.simplefilter("ignore", ResourceWarning)
for number in range(20):
    cycle = [open(f"file{number}", "w")]
    cycle.append(cycle)
    cycle[0].write("kept")
del cycle
gc.collect()
for number in range(20):
    with open(f"file{number}") as file:
        assert file.read() == "kept"
