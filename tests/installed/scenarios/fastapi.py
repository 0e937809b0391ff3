# Installs: fastapi uvicorn[standard]
import json

from _user import serving, write

write("app.py", """
import fastapi, pydantic

app = fastapi.FastAPI()

class Order(pydantic.BaseModel):
    prices: list[float]

@app.get("/square/{n}")
def square(n: int):
    return {"square": n * n}

@app.post("/total")
async def total(order: Order) -> float:
    return sum(order.prices)
""")
for port, parts in [(8000, "--loop uvloop --http httptools"), (8001, "--loop asyncio --http h11")]:
    with serving(f"env/bin/uvicorn app:app --host 127.0.0.1 --port {port} --no-access-log {parts}", port) as fetch:
        assert [json.loads(fetch(f"/square/{n}"))["square"] for n in range(200)] == [n * n for n in range(200)]
        assert fetch("/total", b'{"prices": [1.5, "2"]}', {"Content-Type": "application/json"}) == "3.5"
        assert "Order" in fetch("/openapi.json")
