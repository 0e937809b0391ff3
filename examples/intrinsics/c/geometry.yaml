library: libgeometry.so
intrinsics:
  - name: distance
    description: How far a point is from the origin.
    signature: {ret: f64, args: [f64, f64]}
    safe_intrinsic: true

  - name: path_length
    description: The length of the path through x0, y0, x1, y1 and so on.
    signature: {ret: f64, args: ["const f64[]"]}
    safe_intrinsic: true

  - name: scale
    description: Multiply every coordinate, in place.
    signature: {ret: void, args: ["f64[]", f64]}
    release_gil: true
