# Typed forms of built-in functions, classes and methods. The first record whose signature fits a call is used.
intrinsics_namespace: crate::helpers::builtins
intrinsics:
  - name: Len
    description: len(object)
    class_name: builtins
    method_name: len
    static: true
    signature: {ret: i64, args: [object]}
    impl: length
    codegen_func: length

  - name: IsInstance
    description: isinstance(object, classes)
    class_name: builtins
    method_name: isinstance
    static: true
    signature: {ret: u1, args: [object, object]}
    impl: is_instance
    codegen_func: is_instance

  - name: IsSubclass
    description: issubclass(class, class), for a second one with no metaclass.
    class_name: builtins
    method_name: issubclass
    static: true
    signature: {ret: u1, args: [object, type]}
    impl: is_subclass
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: [other]

  - name: Callable
    description: callable(object)
    class_name: builtins
    method_name: callable
    static: true
    signature: {ret: u1, args: [object]}
    impl: is_callable
    safe_intrinsic: true
    reads: [other]

  - name: Id
    description: id(object). Declines if that needs all 64 bits, and while anything listens to audit events.
    class_name: builtins
    method_name: id
    static: true
    signature: {ret: i64, args: [object]}
    impl: address
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce, no_hoist]
    reads: [other]

  - name: TypeOf
    description: type(object)
    class_name: builtins
    method_name: type
    static: true
    # Not `type`, which would promise that there is no metaclass.
    signature: {ret: object, args: [object]}
    impl: type_of
    codegen_func: type_of
    safe_intrinsic: true
    reads: [other]

  - name: IntAbs
    description: abs(int)
    class_name: builtins
    method_name: abs
    static: true
    signature: {ret: i64, args: [i64]}
    impl: int_absolute
    codegen_func: int_absolute
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: FloatAbs
    description: abs(float)
    class_name: builtins
    method_name: abs
    static: true
    signature: {ret: f64, args: [f64]}
    impl: float_absolute
    codegen_func: float_absolute
    safe_intrinsic: true
    reads: []

  - name: IntMin
    description: min(int, int)
    class_name: builtins
    method_name: min
    static: true
    signature: {ret: i64, args: [i64, i64]}
    impl: minimum
    codegen_func: minimum
    safe_intrinsic: true
    reads: []

  - name: FloatMin
    description: min(float, float)
    class_name: builtins
    method_name: min
    static: true
    signature: {ret: f64, args: [f64, f64]}
    impl: minimum
    codegen_func: minimum
    safe_intrinsic: true
    reads: []

  - name: IntMax
    description: max(int, int)
    class_name: builtins
    method_name: max
    static: true
    signature: {ret: i64, args: [i64, i64]}
    impl: maximum
    codegen_func: maximum
    safe_intrinsic: true
    reads: []

  - name: FloatMax
    description: max(float, float)
    class_name: builtins
    method_name: max
    static: true
    signature: {ret: f64, args: [f64, f64]}
    impl: maximum
    codegen_func: maximum
    safe_intrinsic: true
    reads: []

  - name: IntMinOfThree
    description: min(int, int, int)
    class_name: builtins
    method_name: min
    static: true
    signature: {ret: i64, args: [i64, i64, i64]}
    impl: minimum_of_three
    codegen_func: minimum_of_three
    safe_intrinsic: true
    reads: []

  - name: IntMaxOfThree
    description: max(int, int, int)
    class_name: builtins
    method_name: max
    static: true
    signature: {ret: i64, args: [i64, i64, i64]}
    impl: maximum_of_three
    codegen_func: maximum_of_three
    safe_intrinsic: true
    reads: []

  - name: Min
    description: min(object, object)
    class_name: builtins
    method_name: min
    static: true
    signature: {ret: object, args: [object, object]}
    impl: lesser
    codegen_func: lesser

  - name: Max
    description: max(object, object)
    class_name: builtins
    method_name: max
    static: true
    signature: {ret: object, args: [object, object]}
    impl: greater
    codegen_func: greater

  - name: IntOfInt
    description: int(int)
    class_name: builtins
    method_name: int
    static: true
    signature: {ret: i64, args: [i64]}
    impl: identity
    codegen_func: identity
    safe_intrinsic: true
    reads: []

  - name: IntOfFloat
    description: int(float)
    class_name: builtins
    method_name: int
    static: true
    signature: {ret: i64, args: [f64]}
    impl: truncate
    codegen_func: truncate
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: FloatOfReal
    description: float(number)
    class_name: builtins
    method_name: float
    static: true
    signature: {ret: f64, args: [real]}
    impl: identity
    codegen_func: identity
    safe_intrinsic: true
    reads: []

  - name: Divmod
    description: divmod(int, int)
    class_name: builtins
    method_name: divmod
    static: true
    signature: {ret: object, args: [i64, i64]}
    impl: divide_with_remainder
    codegen_func: divide_with_remainder
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: Chr
    description: chr(int), for Latin-1.
    class_name: builtins
    method_name: chr
    static: true
    signature: {ret: str, args: [i64]}
    impl: character
    codegen_func: character
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: Ord
    description: ord(str)
    class_name: builtins
    method_name: ord
    static: true
    signature: {ret: i64, args: [str]}
    impl: ordinal
    codegen_func: ordinal
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: Range
    description: range(...)
    class_name: builtins
    method_name: range
    static: true
    signature: {ret: object, args: ["object[]"]}
    impl: RANGE
    codegen_func: range

  - name: Enumerate
    description: enumerate(...)
    class_name: builtins
    method_name: enumerate
    static: true
    signature: {ret: object, args: ["object[]"]}
    impl: ENUMERATE
    codegen_func: enumerate

  - name: Zip
    description: zip(...)
    class_name: builtins
    method_name: zip
    static: true
    signature: {ret: object, args: ["object[]"]}
    impl: ZIP
    codegen_func: zip

  - name: Iter
    description: iter(iterable)
    class_name: builtins
    method_name: iter
    static: true
    signature: {ret: object, args: [object]}
    impl: iter
    codegen_func: iterate

  - name: Reversed
    description: reversed(sequence)
    class_name: builtins
    method_name: reversed
    static: true
    signature: {ret: object, args: [object]}
    impl: reversed
    codegen_func: reversed

  - name: ListAppend
    description: list.append(item)
    class_name: list
    method_name: append
    signature: {ret: void, args: [object]}
    impl: list_append
    codegen_func: list_append
    consumes: [0]
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: [list_size]
    writes: [list_size]

  - name: ListPop
    description: list.pop()
    class_name: list
    method_name: pop
    signature: {ret: object, args: []}
    impl: list_pop
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: [list_size, list_items]
    writes: [list_size, list_items]

  - name: ListPopAt
    description: list.pop(index)
    class_name: list
    method_name: pop
    signature: {ret: object, args: [i64]}
    impl: list_pop_at
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce, no_hoist, no_cse]
    reads: [list_size, list_items]
    writes: [list_size, list_items]

  - name: ListInsert
    description: list.insert(index, item)
    class_name: list
    method_name: insert
    signature: {ret: void, args: [i64, object]}
    impl: list_insert
    consumes: [1]
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: [list_size, list_items]
    writes: [list_size, list_items]

  - name: DictGet
    description: dict.get(key)
    class_name: dict
    method_name: get
    signature: {ret: object, args: [object]}
    impl: dict_get
    codegen_func: dict_get

  - name: DictGetOr
    description: dict.get(key, default)
    class_name: dict
    method_name: get
    signature: {ret: object, args: [object, object]}
    impl: dict_get_or
    codegen_func: dict_get

  - name: SetAdd
    description: set.add(item)
    class_name: set
    method_name: add
    signature: {ret: void, args: [object]}
    impl: set_add
    consumes: [0]

  - name: Getattr
    description: getattr(object, name)
    class_name: builtins
    method_name: getattr
    static: true
    signature: {ret: object, args: [object, str]}
    impl: get_attribute
    codegen_func: get_attribute

  - name: GetattrOr
    description: getattr(object, name, default)
    class_name: builtins
    method_name: getattr
    static: true
    signature: {ret: object, args: [object, str, object]}
    impl: get_attribute_or
    codegen_func: get_attribute

  - name: Hasattr
    description: hasattr(object, name)
    class_name: builtins
    method_name: hasattr
    static: true
    signature: {ret: u1, args: [object, str]}
    impl: has_attribute
    codegen_func: has_attribute

  - name: StrOfStr
    description: str(str)
    class_name: builtins
    method_name: str
    static: true
    signature: {ret: str, args: [str]}
    impl: same_text
    codegen_func: identity
    safe_intrinsic: true
    reads: []
