# Typed forms of the math module's functions.
intrinsics_namespace: crate::helpers::math
intrinsics:
  - name: MathSqrt
    description: math.sqrt
    space: math
    class_name: math
    method_name: sqrt
    static: true
    signature: {ret: f64, args: [real]}
    impl: sqrt
    codegen_func: square_root
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathFabs
    description: math.fabs
    space: math
    class_name: math
    method_name: fabs
    static: true
    signature: {ret: f64, args: [real]}
    impl: fabs
    codegen_func: float_absolute
    safe_intrinsic: true
    reads: []

  - name: MathFloor
    description: math.floor
    space: math
    class_name: math
    method_name: floor
    static: true
    signature: {ret: i64, args: [f64]}
    impl: floor
    codegen_func: floor
    codegen_virt: true
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathSin
    description: math.sin, wherever the result is finite.
    space: math
    class_name: math
    method_name: sin
    static: true
    signature: {ret: f64, args: [real]}
    impl: sin
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathCos
    description: math.cos, wherever the result is finite.
    space: math
    class_name: math
    method_name: cos
    static: true
    signature: {ret: f64, args: [real]}
    impl: cos
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathTan
    description: math.tan, wherever the result is finite.
    space: math
    class_name: math
    method_name: tan
    static: true
    signature: {ret: f64, args: [real]}
    impl: tan
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathAsin
    description: math.asin, wherever the result is finite.
    space: math
    class_name: math
    method_name: asin
    static: true
    signature: {ret: f64, args: [real]}
    impl: asin
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathAcos
    description: math.acos, wherever the result is finite.
    space: math
    class_name: math
    method_name: acos
    static: true
    signature: {ret: f64, args: [real]}
    impl: acos
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathAtan
    description: math.atan, wherever the result is finite.
    space: math
    class_name: math
    method_name: atan
    static: true
    signature: {ret: f64, args: [real]}
    impl: atan
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathTanh
    description: math.tanh, wherever the result is finite.
    space: math
    class_name: math
    method_name: tanh
    static: true
    signature: {ret: f64, args: [real]}
    impl: tanh
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathExp
    description: math.exp, wherever the result is finite.
    space: math
    class_name: math
    method_name: exp
    static: true
    signature: {ret: f64, args: [real]}
    impl: exp
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathLog
    description: math.log, wherever the result is finite.
    space: math
    class_name: math
    method_name: log
    static: true
    signature: {ret: f64, args: [real]}
    impl: log
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathAtan2
    description: math.atan2, wherever the result is finite.
    space: math
    class_name: math
    method_name: atan2
    static: true
    signature: {ret: f64, args: [real, real]}
    impl: atan2
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []

  - name: MathPow
    description: math.pow, wherever the result is finite.
    space: math
    class_name: math
    method_name: pow
    static: true
    signature: {ret: f64, args: [real, real]}
    impl: pow
    safe_intrinsic: true
    set_flags: [can_deoptimize, no_dce]
    reads: []
