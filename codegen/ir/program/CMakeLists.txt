verilane_library(program SOURCES builder.cpp evaluate.cpp foreign.cpp parse.cpp points.cpp print.cpp program.cpp
  signature.cpp verify.cpp
  USES verilane_support)
