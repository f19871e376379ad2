"""A fuzzer that writes whole test benches."""
