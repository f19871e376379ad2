// What happens at Ctrl-C or a polite kill.
#pragma once

namespace verilane {

/// From now on, such a signal removes the files that are half written, says so, and then ends the process as
/// it would have. For a program's `main`; a library leaves signals alone.
void clean_up_on_interrupt();

/// While one lives, the first Ctrl-C only makes `was_interrupted` true, so that work can stop and say how far
/// it came. It does nothing in a program that has not called `clean_up_on_interrupt`.
class InterruptWatch {
 public:
  InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();
};
[[nodiscard]] bool was_interrupted();
/// Does what that Ctrl-C would have done, if there was one.
void end_if_interrupted();

/// For a program that must end at once for another reason. Other threads then stop as they finish a file.
void discard_partial_files();

/// A file, or a folder with all in it. The text must stay valid until it is forgotten. Past a few hundred at
/// a time, further ones are not tracked.
void track_partial_file(const char* path);
void forget_partial_file(const char* path);

}  // namespace verilane
