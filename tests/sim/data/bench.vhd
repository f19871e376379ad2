library ieee;
use ieee.std_logic_1164.all;

entity bench is
end;

architecture levels of bench is
  signal Clk, En : std_logic;
  signal a : std_logic_vector(7 downto 0);
begin
  process
  begin
    Clk <= '0'; wait for 5 ns; Clk <= '1'; wait for 5 ns;
    En <= 'H'; a <= "HL1W-ZXU"; Clk <= 'L'; wait for 5 ns; Clk <= 'H'; wait for 5 ns;
    En <= '-'; a <= x"c3"; Clk <= '0'; wait for 5 ns; Clk <= '1'; wait for 5 ns;
    wait;
  end process;
end;
