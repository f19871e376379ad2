// Between users' arrays and the elements that sessions take.
#pragma once
#include "engine/stepper.h"
#include "library/verilane.h"

namespace verilane {

struct Elements {
  std::shared_ptr<const std::byte> data;  ///< The array's own items, if they will do.
  Array::Shape shape;                     ///< Without a wide value's axis of words.
};

/// Throws `value-too-wide`, or `bad-shape` if a wide value's words are amiss. `name` is the values' owner.
[[nodiscard]] Elements to_elements(const Array& array, uint32_t width, std::string_view name);

/// Zeros of that width, and where a session may put each lane's.
struct Results {
  Results(uint32_t width, Array::Shape shape);

  Array array;
  LaneTarget target;
};

[[nodiscard]] Error bad_shape(std::string_view name, const Array::Shape& found, const std::string& wanted);

/// The position of `value` among the `|`-separated choices.
[[nodiscard]] size_t choice_of(const std::string& option, const std::string& value, std::string_view choices);

}  // namespace verilane
