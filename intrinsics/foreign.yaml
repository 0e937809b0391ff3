# Conversions around a direct call to a function in a user's library.
intrinsics_namespace: crate::helpers::foreign
intrinsics:
  - name: ForeignText
    description: Where a string's UTF-8 lies. It declines one with a null character or a lone surrogate.
    signature: {ret: "object*", args: [str]}
    impl: text
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: ForeignUnsigned
    description: The int that a word is when it has no sign.
    signature: {ret: object, args: [i64]}
    impl: unsigned
    safe_intrinsic: true
    reads: []

  - name: ForeignPointer
    description: A new Pointer, or None for zero.
    signature: {ret: object, args: [i64]}
    impl: pointer
    safe_intrinsic: true
    set_flags: [no_hoist, no_cse]
    reads: []
