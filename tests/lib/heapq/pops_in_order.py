import heapq

from _support import chooser


below = chooser(1)


for size in range(40):
    items = [(below(9), below(9)) for _ in range(size)]
    smallest_first, largest_first = items.copy(), []
    heapq.heapify(smallest_first)
    for item in items:
        heapq.heappush_max(largest_first, item)
    assert [heapq.heappop(smallest_first) for _ in items] == sorted(items)
    assert [heapq.heappop_max(largest_first) for _ in items] == sorted(items, reverse=True)
