library: libwords.so
intrinsics:
  # Two overloads of one function.
  - {name: sum_bytes, method_name: checksum, signature: {ret: u64, args: ["const u8[]"]}, safe_intrinsic: true}
  - {name: sum_digits, method_name: checksum, signature: {ret: u64, args: [u64]}, safe_intrinsic: true}

  # The submodule `tally`, which is bound when it is first used.
  - name: tally_new
    method_name: new
    signature: {ret: void*}
    <<: &in_tally
      space: tally
      safe_intrinsic: true
      set_flags: [no_dce, no_hoist, no_cse]
  - {name: tally_add, method_name: add, signature: {ret: u32, args: [void*, str]}, <<: *in_tally}
  - {name: tally_free, method_name: free, signature: {ret: void, args: [void*]}, <<: *in_tally}
