// Each bench in this folder checks itself, and ends by printing "done".
`define CHECK(actual, expected) \
  if ((actual) !== (expected)) $error("got %p, expected %p", actual, expected);
`define PRINTS(value, text) \
  if ($sformatf("%p", value) != text) $error("got %p, expected %s", value, text);
