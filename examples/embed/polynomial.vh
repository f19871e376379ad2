// Ethernet's, lowest power first.
`define POLYNOMIAL 32'hedb88320
