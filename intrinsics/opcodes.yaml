# The helpers of CALL_INTRINSIC_1 and CALL_INTRINSIC_2, under CPython's numbers.
intrinsics_namespace: crate
intrinsics:
  - name: InvalidUnary
    description: Raises SystemError.
    slot: 0
    signature: {ret: object, args: [object]}
    impl: opcodes::invalid_unary

  - name: Print
    description: Passes the value of an interactive statement to sys.displayhook.
    slot: 1
    signature: {ret: object, args: [object]}
    impl: opcodes::print

  - name: ImportStar
    description: Copies a module's public names into the frame's locals.
    slot: 2
    signature: {ret: object, args: [object]}
    impl: opcodes::import_star

  - name: StopIterationError
    description: Gives the RuntimeError that replaces a StopIteration leaving a generator, or else the exception itself.
    slot: 3
    signature: {ret: object, args: [object]}
    impl: opcodes::stop_iteration_error

  - name: AsyncGenWrap
    description: Marks a value as yielded, not awaited, by an async generator.
    slot: 4
    signature: {ret: object, args: [object]}
    impl: opcodes::async_gen_wrap
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: []

  - name: UnaryPositive
    description: The unary plus.
    slot: 5
    signature: {ret: object, args: [object]}
    impl: ops::positive

  - name: ListToTuple
    description: Finishes a tuple that was gathered in a list.
    slot: 6
    signature: {ret: object, args: [object]}
    impl: opcodes::list_to_tuple
    clear_flags: [runtime_call, heap_inv, barrier]
    reads: [list_size, list_items]

  - name: TypeVar
    description: The type parameter T, from its name.
    slot: 7
    signature: {ret: object, args: [object]}
    impl: typing::typevar

  - name: ParamSpec
    description: The type parameter **P, from its name.
    slot: 8
    signature: {ret: object, args: [object]}
    impl: typing::paramspec

  - name: TypeVarTuple
    description: The type parameter *Ts, from its name.
    slot: 9
    signature: {ret: object, args: [object]}
    impl: typing::typevartuple

  - name: SubscriptGeneric
    description: The hidden Generic[...] base of a class with type parameters.
    slot: 10
    signature: {ret: object, args: [object]}
    impl: typing::subscript_generic

  - name: TypeAlias
    description: The type statement, from a tuple of its name, its parameters and a function that gives its value.
    slot: 11
    signature: {ret: object, args: [object]}
    impl: typing::typealias

  - name: InvalidBinary
    description: Raises SystemError.
    slot: 0
    signature: {ret: object, args: [object, object]}
    impl: opcodes::invalid_binary

  - name: PrepReraiseStar
    description: What an except* statement raises at its end, from the original exception and a list of what its clauses raised.
    slot: 1
    signature: {ret: object, args: [object, object]}
    impl: exception::prep_reraise_star

  - name: TypeVarWithBound
    description: A type parameter, from its name and a function that gives its bound.
    slot: 2
    signature: {ret: object, args: [object, object]}
    impl: typing::typevar_with_bound

  - name: TypeVarWithConstraints
    description: A type parameter, from its name and a function that gives its constraints.
    slot: 3
    signature: {ret: object, args: [object, object]}
    impl: typing::typevar_with_constraints

  - name: SetFunctionTypeParams
    description: Sets a function's __type_params__, and gives the function.
    slot: 4
    signature: {ret: object, args: [object, object]}
    impl: opcodes::set_function_type_params

  - name: SetTypeParamDefault
    description: Gives a type parameter the function that computes its default.
    slot: 5
    signature: {ret: object, args: [object, object]}
    impl: typing::set_typeparam_default
