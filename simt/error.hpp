#pragma once

#include <stdexcept>

namespace gpumalloc::simt {

/// A call to an executor failed, or a kernel faulted. The process may be unable to use it again.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The device cannot supply the memory that was asked for.
struct OutOfMemory : Error {
  using Error::Error;
};

/// The machine refused or ended the work, as a display's watchdog does. It is no fault of the code.
struct Refused : Error {
  using Error::Error;
};

/// No usable GPU, or none with the index that was asked for.
struct Unavailable : Error {
  using Error::Error;
};

/// There is no GPU at all: the build has no CUDA, or the machine has no driver or no device.
struct NoGpu : Unavailable {
  using Unavailable::Unavailable;
};

/// No thread on the CPU executor can go on. The message says what each one waits for.
struct Deadlock : Error {
  using Error::Error;
};

}  // namespace gpumalloc::simt
