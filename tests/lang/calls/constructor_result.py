class Returns:
    def __init__(self, result):
        self.result = result
        return result


for _ in range(3000):
    assert Returns(None).result is None
kept = "kept"
try:
    kept = Returns(1)
except TypeError as error:
    assert str(error) == "__init__() should return None, not 'int'"
assert kept == "kept"
