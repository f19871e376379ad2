# Tests with other people's tools and files.
foreach(name command_lines coverage dpi fst fusesoc gpus inputs results)
  verilane_python_test(tools ${name})
endforeach()
