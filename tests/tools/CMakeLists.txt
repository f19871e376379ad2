# Tests with other people's tools and files.
foreach(name fst inputs results)
  verilane_python_test(tools ${name})
endforeach()
