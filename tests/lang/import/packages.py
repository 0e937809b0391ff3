import os
import sys
import tempfile


def failure(source):
    try:
        exec(source, {})
    except Exception as error:
        return error
    raise AssertionError(source)


with tempfile.TemporaryDirectory() as root:
    os.mkdir(f"{root}/shop")
    for name, source in {
        "__init__": "__all__ = ['cart', 'price']\nprice = 3\n_hidden = 4",
        "cart": "from . import price\nfrom .stock import count",
        "stock": "count = 2",
        "selfish": "from .selfish import missing",
        "climber": "from .. import anything",
        "broken": "1 / 0",
    }.items():
        with open(f"{root}/shop/{name}.py", "w") as file:
            file.write(source)
    sys.path.insert(0, root)

    names = {}
    exec("from shop import *\nimport shop.stock as stock", names)
    assert sorted(names) == ["__builtins__", "cart", "price", "stock"]
    assert names["cart"].count == names["stock"].count == 2
    assert __import__("shop.stock") is sys.modules["shop"]

    error = failure("from shop import nothing")
    assert str(error) == f"cannot import name 'nothing' from 'shop' ({root}/shop/__init__.py)"
    assert (error.name, error.name_from) == ("shop", "nothing")
    assert "partially initialized module 'shop.selfish'" in str(failure("import shop.selfish"))
    assert str(failure("import shop.climber")) == "attempted relative import beyond top-level package"

    entry, files = failure("import shop.broken").__traceback__, []
    while entry:
        files.append(entry.tb_frame.f_code.co_filename)
        entry = entry.tb_next
    assert files == [__file__, "<string>", f"{root}/shop/broken.py"]
    assert "shop.broken" not in sys.modules
