# Tests with other people's tools and files.
foreach(name fst results)
  verilane_python_test(tools ${name})
endforeach()
