import datetime

import pydantic


class Order(pydantic.BaseModel):
    day: datetime.date
    amounts: list[float]


order = Order.model_validate_json('{"day": "2024-02-29", "amounts": [1, 2.5]}')
assert order.model_dump() == {"day": datetime.date(2024, 2, 29), "amounts": [1.0, 2.5]}
try:
    Order(day="soon", amounts=[])
except pydantic.ValidationError as error:
    places = [fault["loc"] for fault in error.errors()]
assert places == [("day",)]
