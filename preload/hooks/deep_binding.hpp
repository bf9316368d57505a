#pragma once

// A library that is opened with RTLD_DEEPBIND finds the driver past our hooks. Only the loader
// knows which files such a call brings in, so they are looked at once it has returned.
namespace gpumalloc::preload {

/// Some thread is about to call `dlopen` with these flags.
void note_opening(int flags) noexcept;

/// Stops the program if the last opening has hidden calls of the driver. The next opening and the
/// end of the process do so too.
void check_last_opening() noexcept;

}  // namespace gpumalloc::preload
