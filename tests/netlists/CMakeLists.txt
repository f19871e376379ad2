foreach(name cell_libraries faults large primitives)
  verilane_python_test(netlists ${name})
endforeach()
