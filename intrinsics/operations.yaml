# What compiled code calls for the instructions, or the cases, that it has no inline form of.
intrinsics_namespace: crate::helpers::operations
intrinsics:
  - name: LoadGlobal
    description: Looks a name up in a function's globals and built-ins.
    signature: {ret: object, args: [function, str]}
    impl: load_global

  - name: GetAttribute
    description: object.name
    signature: {ret: object, args: [object, str]}
    impl: get_attribute

  - name: SetAttribute
    description: object.name = value
    signature: {ret: void, args: [object, str, object]}
    impl: set_attribute

  - name: GetMethod
    description: An attribute that is about to be called, left unbound if it can be.
    signature: {ret: object, args: [object, str]}
    impl: get_method

  - name: LoadSpecial
    description: A method of the context manager protocols.
    signature: {ret: object, args: [object, i64]}
    impl: load_special

  - name: LoadSuper
    description: super().name
    signature: {ret: object, args: [object, object, object, str, u1, u1]}
    impl: load_super

  - name: CallGetter
    description: Reads a native attribute through its descriptor.
    signature: {ret: object, args: [object, object]}
    impl: call_getter

  - name: BinaryOperation
    description: Any operator of BINARY_OP.
    signature: {ret: object, args: [i64, object, object]}
    impl: binary

  - name: BinaryGiving
    description: An operator of BINARY_OP, which then releases the operands that the second number has a bit for.
    signature: {ret: object, args: [i64, i64, "object[]"]}
    impl: binary_giving

  - name: Negate
    description: The unary minus.
    signature: {ret: object, args: [object]}
    impl: negative

  - name: Invert
    description: The unary tilde.
    signature: {ret: object, args: [object]}
    impl: invert

  - name: Compare
    description: A rich comparison.
    signature: {ret: object, args: [i64, object, object]}
    impl: compare

  - name: CompareTruth
    description: The truth of a rich comparison.
    signature: {ret: u1, args: [i64, object, object]}
    impl: compare_truth

  - name: Truth
    description: bool(object)
    signature: {ret: u1, args: [object]}
    impl: truth

  - name: Contains
    description: item in container
    signature: {ret: u1, args: [object, object]}
    impl: contains

  - name: Catches
    description: Whether an except clause catches an exception.
    signature: {ret: u1, args: [object, object]}
    impl: catches

  - name: Identical
    description: a is b, where either may be a number that was boxed for C.
    signature: {ret: u1, args: [object, object]}
    impl: identical
    safe_intrinsic: true
    reads: []

  - name: FloatFloorDivide
    description: a // b, where b is not zero.
    signature: {ret: f64, args: [f64, f64]}
    impl: float_floor_divide
    safe_intrinsic: true
    reads: []

  - name: FloatRemainder
    description: a % b, where b is not zero.
    signature: {ret: f64, args: [f64, f64]}
    impl: float_remainder
    safe_intrinsic: true
    reads: []

  - name: FloatPower
    description: a ** b, wherever the result is finite.
    signature: {ret: f64, args: [f64, f64]}
    impl: float_power
    safe_intrinsic: true
    reads: []

  - name: StrEqual
    description: Whether two strings have the same text.
    signature: {ret: u1, args: [str, str]}
    impl: str_equal
    safe_intrinsic: true
    set_flags: [no_hoist]
    reads: []

  - name: StrCompare
    description: Whether two strings are in some order.
    signature: {ret: u1, args: [i64, str, str]}
    impl: str_compare
    safe_intrinsic: true
    set_flags: [no_hoist]
    reads: []

  - name: StrContains
    description: Whether the second string is part of the first.
    signature: {ret: u1, args: [str, str]}
    impl: str_contains
    safe_intrinsic: true
    set_flags: [no_hoist]
    reads: []

  - name: StrIsAmong
    description: Whether a string equals an item of a tuple of exact strings.
    signature: {ret: u1, args: [str, tuple]}
    impl: str_is_among
    safe_intrinsic: true
    set_flags: [no_hoist]
    reads: []

  - name: StrAppend
    description: Joins two strings, in place if nothing else refers to the first.
    signature: {ret: str, args: [str, str]}
    impl: str_append
    consumes: [0]
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: []

  - name: Call
    description: Calls anything with positional arguments, and releases those that the number has a bit for.
    signature: {ret: object, args: [object, i64, "object[]"]}
    impl: call

  - name: CallBuiltin
    description: Calls what is likely to be a built-in function or method.
    signature: {ret: object, args: [object, "object[]"]}
    impl: call_builtin

  - name: CallNative
    description: Calls the native function at an address, with its receiver.
    signature: {ret: object, args: [i64, object, "object[]"]}
    impl: call_native

  - name: BuildKeywords
    description: A dict, from distinct exact strings and their values in turn.
    signature: {ret: dict, args: ["object[]"]}
    impl: build_keywords
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: StartGenerator
    description: Calls a generator function with its parameters. Declines while the origins of coroutines are tracked.
    signature: {ret: object, args: [function, "object[]"]}
    impl: start_generator
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce, no_hoist, no_cse]
    reads: []

  - name: Send
    description: One step of an await or a yield from.
    signature: {ret: object, args: [object, object]}
    impl: send

  - name: IsInstanceOfClass
    description: isinstance, for a class with no check of its own. Declines if the object may claim another class.
    signature: {ret: u1, args: [object, type]}
    impl: is_instance_of_class
    safe_intrinsic: true
    set_flags: [can_deoptimize]
    reads: [other]

  - name: StrItem
    description: The character at an index from the start.
    signature: {ret: str, args: [str, i64]}
    impl: str_item
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_hoist]
    reads: []

  - name: CallWithNames
    description: As Call. The tuple names the last arguments.
    signature: {ret: object, args: [object, i64, tuple, "object[]"]}
    impl: call_with_names

  - name: CallSpread
    description: As Call. The operands are an iterable of positional arguments, and perhaps a dict of keywords.
    signature: {ret: object, args: [object, i64, "object[]"]}
    impl: call_spread

  - name: Interpret
    description: Calls a Python function that has no machine code. It has the signature of one that does.
    signature: {ret: object, args: [function, "object[]"]}
    impl: interpret

  - name: CheckInitResult
    description: Raises unless an __init__ returned None.
    signature: {ret: void, args: [object]}
    impl: check_init_result
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: []

  - name: RunRoutine
    description: Runs the routine that is a code object's instruction at an index.
    signature: {ret: object, args: [function, code, i64, "object[]"]}
    impl: run_routine

  - name: GetItem
    description: container[key]
    signature: {ret: object, args: [object, object]}
    impl: get_item

  - name: SetItem
    description: container[key] = value
    signature: {ret: void, args: [object, object, object]}
    impl: set_item

  - name: GetSlice
    description: container[start:stop:step]
    signature: {ret: object, args: [object, object, object, object]}
    impl: get_stepped_slice

  - name: SliceSequence
    description: A slice of an exact list, tuple or string, whose bounds are ints or None.
    signature: {ret: object, args: [object, object, object, object]}
    impl: get_stepped_slice
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: [list_size, list_items]
    writes: []

  - name: SetSlice
    description: container[start:stop] = value
    signature: {ret: void, args: [object, object, object, object]}
    impl: set_slice

  - name: DictGetItem
    description: dict[key]
    signature: {ret: object, args: [dict, object]}
    impl: dict_get_item

  - name: DictSetItem
    description: dict[key] = value
    signature: {ret: void, args: [dict, object, object]}
    impl: dict_set_item
    consumes: [1, 2]

  - name: DictContains
    description: key in dict
    signature: {ret: u1, args: [dict, object]}
    impl: dict_contains

  - name: SetContains
    description: item in set, for a set or a frozenset.
    signature: {ret: u1, args: [object, object]}
    impl: set_contains

  - name: ListPush
    description: Appends to a list that has to grow.
    signature: {ret: void, args: [list, object]}
    impl: list_push
    consumes: [1]
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: [list_size]
    writes: [list_size]

  - name: Expose
    description: A value as it must be stored where C can read it.
    signature: {ret: object, args: [object]}
    impl: expose
    consumes: [0]
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: [header, list_items, cell]
    writes: [header, list_items, cell]

  - name: Unpack
    description: The values for an assignment to so many targets, of which one may be starred.
    signature: {ret: tuple, args: [object, i64, i64]}
    impl: unpack

  - name: BuildTuple
    description: A tuple that is too long for the object pages.
    signature: {ret: tuple, args: ["object[]"]}
    impl: build_tuple
    consumes: [0]
    safe_intrinsic: true
    set_flags: [no_dce, no_hoist, no_cse]
    reads: []

  - name: BuildList
    description: A list display.
    signature: {ret: list, args: ["object[]"]}
    impl: build_list
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: NewDict
    description: An empty dict.
    signature: {ret: dict, args: []}
    impl: new_dict
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: BuildDict
    description: A dict display.
    signature: {ret: object, args: ["object[]"]}
    impl: build_dict

  - name: BuildSet
    description: A set display.
    signature: {ret: object, args: ["object[]"]}
    impl: build_set

  - name: BuildString
    description: Joins the parts of an f-string.
    signature: {ret: object, args: ["object[]"]}
    impl: build_string
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: []

  - name: GetIterator
    description: iter(object)
    signature: {ret: object, args: [object]}
    impl: iter

  - name: Next
    description: The next item, or none at the end.
    signature: {ret: "object?", args: [object]}
    impl: next

  - name: MakeRange
    description: A range of small ints.
    signature: {ret: range, args: [i64, i64, i64]}
    impl: make_range
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: RangeLength
    description: The length of a range of small ints.
    signature: {ret: i64, args: [i64, i64, i64]}
    impl: range_length
    safe_intrinsic: true
    reads: []

  - name: RangeIterator
    description: From the next number, the step and how many remain.
    signature: {ret: object, args: [i64, i64, i64]}
    impl: range_iterator
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: ListIterator
    description: From the list and the next index.
    signature: {ret: object, args: [list, i64]}
    impl: list_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: ListReverseIterator
    description: From the list and how many items remain.
    signature: {ret: object, args: [list, i64]}
    impl: list_reverse_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: TupleIterator
    description: From the tuple and the next index.
    signature: {ret: object, args: [tuple, i64]}
    impl: tuple_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: EnumerateIterator
    description: From an iterator and the next count.
    signature: {ret: object, args: [object, i64]}
    impl: enumerate_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: ZipIterator
    description: From iterators.
    signature: {ret: object, args: ["object[]"]}
    impl: zip_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: RunFinalizers
    description: Completes the frees that had to wait because they run Python.
    signature: {ret: void, args: []}
    impl: run_finalizers

  - name: AsciiIterator
    description: From an ASCII string and the next index.
    signature: {ret: object, args: [str, i64]}
    impl: ascii_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: TextIterator
    description: From any string and the next index.
    signature: {ret: object, args: [str, i64]}
    impl: text_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: BytesIterator
    description: From the bytes and the next index.
    signature: {ret: object, args: [bytes, i64]}
    impl: bytes_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: DictView
    description: The view of the keys, values or items of a dict, by the number of that part.
    signature: {ret: object, args: [dict, i64]}
    impl: dict_view
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: DictIterator
    description: From the dict, the next position, how many entries remain, its first length and the part.
    signature: {ret: object, args: [dict, i64, i64, i64, i64]}
    impl: dict_iterator
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: DictNextPosition
    description: The first position, from this one on, that has an entry, or -1.
    signature: {ret: i64, args: [dict, i64]}
    impl: dict_next_position
    safe_intrinsic: true
    set_flags: [no_hoist]
    reads: [dict]

  - name: DictKeyAt
    description: Where the key at a position lies.
    signature: {ret: "object*", args: [dict, i64]}
    impl: dict_key_at
    safe_intrinsic: true
    set_flags: [no_hoist]
    reads: [dict]

  - name: NextOfGenerator
    description: What a generator yields next, or none once it has returned.
    signature: {ret: "object?", args: [generator]}
    impl: next_of_generator

  - name: NextDictKey
    description: The key of a dict's next item, or none at the end. The value is left where compiled code takes it.
    signature: {ret: "object?", args: [object]}
    impl: next_dict_key

  - name: NewFunction
    description: A function with the globals of the one that makes it, and a closure or None.
    signature: {ret: function, args: [function, code, object]}
    impl: new_function
    consumes: [0, 1, 2]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: NewGenerator
    description: A generator that has yet to start, from its function, code, instruction and registers.
    signature: {ret: object, args: ["object[]"]}
    impl: generator_from_parts
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: SuspendedGenerator
    description: As NewGenerator, for one that has yielded and that the program cannot reach.
    signature: {ret: object, args: ["object[]"]}
    impl: generator_from_parts
    consumes: [0]
    safe_intrinsic: true
    set_flags: [alloc, no_hoist, no_cse]
    reads: []

  - name: PrependToTuple
    description: A tuple of some values and then the items of another.
    signature: {ret: tuple, args: [tuple, "object[]"]}
    impl: prepend_to_tuple
    safe_intrinsic: true
    set_flags: [no_dce, no_hoist, no_cse]
    reads: []

  - name: Catch
    description: Takes the pending exception, for the handler of the frame at a depth and the instruction at an index.
    signature: {ret: object, args: [i64, i64]}
    impl: catch
    safe_intrinsic: true
    set_flags: [no_dce, no_hoist, no_cse]
    reads: []

  - name: BeginHandling
    description: Makes an exception the one being handled, and gives the one that was, or None.
    signature: {ret: object, args: [object]}
    impl: begin_handling
    safe_intrinsic: true
    set_flags: [no_dce, no_hoist, no_cse]
    reads: []

  - name: EndHandling
    description: Goes back to handling the second. Declines if anything else refers to the first.
    signature: {ret: void, args: [object, object]}
    impl: end_handling
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce, no_hoist, no_cse]
    reads: []

  - name: DictFind
    description: Where a key's value lies. Declines if finding out could run Python, or if the dict is watched.
    signature: {ret: "object*", args: [dict, object]}
    impl: dict_find
    safe_intrinsic: true
    set_flags: [can_deoptimize]
    reads: [dict]

  - name: IsIterator
    description: Whether a value has a __next__, as the result of __iter__ must.
    signature: {ret: u1, args: [object]}
    impl: is_iterator
    safe_intrinsic: true
    reads: [other]

  - name: IsUnobserved
    description: Whether a value is an exception that nothing else refers to, and whose death nothing will notice.
    signature: {ret: u1, args: [object]}
    impl: is_unobserved
    safe_intrinsic: true
    set_flags: [no_hoist, no_cse]

  - name: PlainlyCatches
    description: Whether an except clause catches an exception. Declines unless the clause names exception classes.
    signature: {ret: u1, args: [object, object]}
    impl: plainly_catches
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce, no_hoist, no_cse]

  - name: Import
    description: The import statement in a function, while __import__ is the built-in one.
    signature: {ret: object, args: [dict, str, i64, object]}
    impl: import
