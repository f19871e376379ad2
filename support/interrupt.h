// What happens at Ctrl-C or a polite kill.
#pragma once

namespace verilane {

/// From now on, such a signal removes the files that are half written, says so, and then ends the process as
/// it would have. For a program's `main`; a library leaves signals alone.
void clean_up_on_interrupt();

/// For a program that must end at once for another reason. Other threads then stop as they finish a file.
void discard_partial_files();

/// A file, or a folder with all in it. The text must stay valid until it is forgotten. Past a few hundred at
/// a time, further ones are not tracked.
void track_partial_file(const char* path);
void forget_partial_file(const char* path);

}  // namespace verilane
