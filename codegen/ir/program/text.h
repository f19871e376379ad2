// The program's text form, which the front end writes, `.vlane` files store and tests are written in.
//
//     program sim plain precision -9
//     scope tb instance module "tb" unit -9
//     var count 8 initial 8'd3
//     var by 8 automatic
//     routine bump subroutine parameters(by)
//       store count (add *count *by)
//     routine main initial
//       %again = loop
//         wait (after 64'd5)
//         call[bump] 8'd2
//         print 32'd1 (format["u"] "%0d\n" *count)
//         if (extract:1[7] *count); exit %again; end
//       end
//
// A statement ends with its line or at a `;`, and `//` begins a comment. Kinds and codes are spelled as in
// program.h, in snake case.
//
//     program run|sim [plain] [precision N]
//     scope LABEL KIND [named "NAME"] [indices(N...)] [module "NAME"] [under SCOPE] [unit N]
//     var LABEL TYPE [named "NAME"] [in SCOPE] [shape N] [automatic|reference] [net KIND] [four_state]
//                    [uncounted] [initial CONSTANT]
//     port "NAME" input|output|inout VARIABLE [signed]
//     routine LABEL KIND [in SCOPE] [reactive] [parameters(VARIABLE...)] [locals(VARIABLE...)]
//                        [result VARIABLE]
//     [%LABEL =] CODE[:TYPE][[n m]] OPERAND...
//
// A name is its label up to any dot. `in SCOPE`, and `@LOCATION` at the end of a statement, hold until the
// next. A type is a width, `string`, `list<T>`, `map<K T>` or `record<T...>`; an instruction needs one only
// where nothing else decides it, and a Call wherever it has a result. A constant is `8'hff`, `8'd9`,
// `4'b10xz`, `8'x`, `8'z`, or hex for its value, x and z, as in `8'h1'x2'z4`. An operand is a %LABEL, or
// makes the instruction that it stands for: a constant, a "text", a variable's place, `*PLACE` for a Load, or
// any instruction in parentheses. A Drive's numbers are like `[pull strong 1]`, and strong by default.
//
// The other tables may be listed, and their entries then given by number: `#2` for a constant, `&2` for a
// text, `list#2` and `@2`. Locations count from 1.
//
//     constant CONSTANT        string "TEXT"        location "FILE:LINE"
//     aggregate(TYPE...) [length N] [signed]
//     shape KIND WIDTH [signed] [range N N] [element N] [member "NAME" OFFSET SHAPE]...
#pragma once
#include <string>
#include <string_view>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// Reads back as the same program, with every table in the same order. Needs a verified program.
[[nodiscard]] std::string to_text(const Program& program);

/// The result is verified. Throws the input error `bad-program`.
[[nodiscard]] Program parse_program(std::string_view text, const std::string& file_name);

}  // namespace verilane::program
