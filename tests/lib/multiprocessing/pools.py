import multiprocessing


def square(number):
    return number * number


if __name__ == "__main__":
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(square, range(50)) == [number * number for number in range(50)]
            pool.close()
            pool.join()
