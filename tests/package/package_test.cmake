# Installs this build, moves it, and uses it as another project would.
set(folder "${BUILD}/tests/package/work")
set(prefix "${folder}/moved here")
set(project "${folder}/their project")

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(check_output expected)
  if(NOT output STREQUAL expected)
    message(FATAL_ERROR "expected '${expected}', not '${output}'")
  endif()
endfunction()

function(check_checksum expected)
  run(${CMAKE_COMMAND} --build "${project}/build")
  run("${project}/build/checksums")
  check_output("123456789: ${expected}\n")
endfunction()

file(REMOVE_RECURSE "${folder}")
set(ENV{VERILANE_CACHE} "${folder}/cache")
run(${CMAKE_COMMAND} --install "${BUILD}" --prefix "${folder}/installed")
file(RENAME "${folder}/installed" "${prefix}")

run("${prefix}/bin/syllables" --backend portable "${SOURCE}/tests/data/syllables/mid.in")
file(READ "${SOURCE}/tests/data/syllables/mid.out" answers)
check_output("${answers}")

# The install reads Verilog with its own front end, and runs a stored design with none.
run("${prefix}/bin/verilane" doctor)
string(FIND "${output}" "${prefix}/libexec/verilane/verilane-frontend: " found)
if(found EQUAL -1)
  message(FATAL_ERROR "doctor printed '${output}'")
endif()
set(job --random --cycles 3 --record-from 0 --backend interp)
run(${CMAKE_COMMAND} -E env VERILANE_YOSYS=absent
    "${prefix}/bin/verilane" compile "${SOURCE}/rtl/tutorial/adder.v" -o "${folder}/adder.vlane")
run("${prefix}/bin/verilane" run "${SOURCE}/rtl/tutorial/adder.v" ${job})
set(rows "${output}")
if(NOT rows MATCHES "^cycle,sum,carry\n0,.*\n2,")
  message(FATAL_ERROR "run printed '${rows}'")
endif()
run(${CMAKE_COMMAND} -E env VERILANE_FRONTEND=absent "${prefix}/bin/verilane" run "${folder}/adder.vlane" ${job})
check_output("${rows}")

set(examples "${prefix}/share/doc/verilane/examples")
run(${CMAKE_COMMAND} -S "${examples}/library" -B "${folder}/library" -G "${GENERATOR}" "-DCMAKE_PREFIX_PATH=${prefix}"
    "-DCMAKE_CXX_FLAGS=${FLAGS} -Wall -Wextra -Werror")
run(${CMAKE_COMMAND} --build "${folder}/library")
run("${folder}/library/fan_out" "${examples}/../rtl/tutorial")
if(NOT output MATCHES "^255 lanes ran on .*, and 0 took the wrong time")
  message(FATAL_ERROR "fan_out printed '${output}'")
endif()

# The checksums are the published ones of CRC-32 and CRC-32C.
file(COPY "${examples}/embed/" DESTINATION "${project}")
run(${CMAKE_COMMAND} -S "${project}" -B "${project}/build" -G "${GENERATOR}" "-DCMAKE_PREFIX_PATH=${prefix}"
    "-DCMAKE_C_FLAGS=-std=c99 -pedantic -Wall -Wextra -Werror" "-DCMAKE_CXX_FLAGS=-g -Wall -Wextra -Werror")
check_checksum(cbf43926)
run(${CMAKE_COMMAND} --build "${project}/build")
if(output MATCHES "Generating")
  message(FATAL_ERROR "the kernel was made again, though nothing had changed")
endif()
file(WRITE "${project}/polynomial.vh" "`define POLYNOMIAL 32'h82f63b78\n")
check_checksum(e3069283)
file(REMOVE_RECURSE "${folder}")
