"""Random Verilog designs, run on the references and on verilane's back ends. See docs/testing.md."""
