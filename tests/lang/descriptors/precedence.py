"""Data descriptors come before an instance's attributes, and those before other class attributes."""


class Reader:
    def __get__(self, instance, owner):
        return "descriptor"


class Writer:
    def __set__(self, instance, value):
        pass


class Both(Reader, Writer):
    pass


class Holder:
    reader, writer, both = Reader(), Writer(), Both()

    @property
    def broken(self):
        raise AttributeError

    def __getattr__(self, name):
        return "fallback"


holder = Holder()
assert (holder.reader, holder.both, holder.broken, holder.absent) == ("descriptor",) * 2 + ("fallback",) * 2
assert type(holder.writer) is Writer
vars(holder).update(reader="own", writer="own", both="own")
assert (holder.reader, holder.writer, holder.both) == ("own", "own", "descriptor")
Reader.__set__ = Writer.__set__
assert holder.reader == "descriptor"


class Base:
    @classmethod
    def make(cls):
        return cls

    @staticmethod
    def plain(value):
        return value

    @property
    def size(self):
        return 1


class Derived(Base):
    @classmethod
    def make(cls):
        return [super().make()]

    @property
    def size(self):
        return super().size + super().plain(1)


assert Derived.make() == Derived().make() == [Derived] and Derived().size == 2
assert repr(list.append) == "<method 'append' of 'list' objects>"
assert repr(int.__add__) == "<slot wrapper '__add__' of 'int' objects>" and (5).__rsub__(7) == 2
